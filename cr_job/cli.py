"""The `cr-job` command."""

from cr_core.runtime.cli import new_app, run
from cr_job.commands.backtest import backtest
from cr_job.commands.doctor import doctor
from cr_job.commands.init import init
from cr_job.commands.recheck import recheck
from cr_job.commands.render import render
from cr_job.commands.review import review
from cr_job.commands.rules import rules
from cr_job.commands.serve_model import serve_model

app = new_app("Review a change with the team's rules, its past reviews and a local model.")
app.command()(review)
app.command()(render)
app.command()(recheck)
app.command()(backtest)
app.command()(init)
app.command()(doctor)
app.command()(serve_model)
app.add_typer(rules, name="rules")


def main() -> None:
    run(app)
