"""The `cr-job` command. Each subcommand is the module of its name in commands/."""

from cr_core.runtime.cli import new_app, run

ABOUT = "Review a change with the team's rules, its past reviews and a local model."
COMMANDS = {
    "review": "Review a change.",
    "render": "Show a saved review again, or write it in other formats.",
    "recheck": "Say which findings of a saved review are fixed, open or explained.",
    "backtest": "Replay merged MRs, and set the findings beside what people said. Posts nothing.",
    "await-branch": "In an MR's pipeline: wait for the branch's own pipeline, and end as it does.",
    "init": "Write a commented .review/config.yml, and print the CI include.",
    "doctor": "Check the token, model, knowledge base and .review/, and say how to fix each.",
    "serve": "Review the MRs of many projects from one service, and answer questions on them.",
    "install-hooks": "Point a hook at the service in each project of a group.",
    "serve-model": "Start vLLM on loopback, set up for reviews. It requires CR_MODEL_KEY if set.",
    "rules": "Check and list rules.",
}
app = new_app(ABOUT, "cr_job.commands", COMMANDS)


def main() -> None:
    run(app)
