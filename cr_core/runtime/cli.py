"""How both commands start and end: logging, signals, and errors turned into exit codes."""

import logging
import sys
from collections.abc import Mapping
from importlib import import_module, metadata
from keyword import iskeyword
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from cr_core.errors import Error, ExitCode
from cr_core.runtime.process import prepare_process

log = logging.getLogger(__name__)


def file_option(flag: str, what: str) -> Any:
    help_text = f"Write {what} to FILE; - is standard output."
    return typer.Option(flag, metavar="FILE", help=help_text, show_default=False)


JsonOption = Annotated[Path | None, file_option("--json", "JSON")]
HtmlOption = Annotated[Path | None, file_option("--html", "a self-contained HTML page")]


def new_app(help_text: str, package: str = "", commands: Mapping[str, str] = {}) -> typer.Typer:
    """`commands` has each name and summary. Its module in `package` is imported when it is run."""

    class LazyGroup(TyperGroup):
        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if (name := args[0]) in commands:
                self.commands[name] = _load_command(package, name, commands[name])
            return super().resolve_command(ctx, args)

    app = typer.Typer(
        cls=LazyGroup,
        help=help_text,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def options(
        version: bool = typer.Option(
            False, "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ) -> None:
        pass

    for name, summary in commands.items():
        app.command(name, help=summary)(lambda: None)  # for --help to list
    return app


def _load_command(package: str, name: str, summary: str) -> Any:
    """The function, or the Typer of subcommands, that has the same name as its module."""
    identifier = f"{name}_" if iskeyword(name) else name.replace("-", "_")
    command = getattr(import_module(f"{package}.{identifier}"), identifier)
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(command, typer.Typer):
        holder.add_typer(command, name=name, help=summary)
    else:
        holder.command(name, help=command.__doc__ or summary)(command)
    return typer.main.get_group(holder).commands[name]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(metadata.version("cr-job"))
        raise typer.Exit


def run(app: typer.Typer) -> NoReturn:
    prepare_process()
    try:
        app()
    except Error as error:
        log.error("error: %s", error)
        sys.exit(error.exit_code)
    except SystemExit as stop:
        # Typer and rich exit with 1 when the reader leaves, which would read as a tripped gate.
        if stop.code != 130 and not isinstance(stop.__context__, BrokenPipeError):  # 130: Ctrl-C
            raise
        log.error("error: interrupted")
    except Exception:
        log.exception("error: this is a bug; please report it")
    sys.exit(ExitCode.INCOMPLETE)
