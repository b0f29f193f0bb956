"""The `kb-builder` command."""

from cr_core.runtime.cli import new_app, run
from kb_builder.commands import lessons
from kb_builder.commands.docs import docs
from kb_builder.commands.export import export
from kb_builder.commands.export_model import export_model
from kb_builder.commands.forget import forget
from kb_builder.commands.grant import grant
from kb_builder.commands.import_ import import_
from kb_builder.commands.refresh import refresh
from kb_builder.commands.reindex import reindex
from kb_builder.commands.report import report
from kb_builder.commands.search import search
from kb_builder.commands.seed import seed
from kb_builder.commands.stats import stats

app = new_app("Build and curate the knowledge base that reviews draw on.")
app.command()(seed)
app.command()(docs)
app.command()(refresh)
app.command()(report)
app.command("import")(import_)
app.command()(search)
app.add_typer(lessons.app, name="lessons")
app.command()(forget)
app.command()(stats)
app.command()(export)
app.command()(reindex)
app.command()(export_model)
app.command()(grant)


def main() -> None:
    run(app)
