"""How both commands start and end: logging, signals, and errors turned into exit codes."""

import logging
import sys
from importlib import metadata
from typing import NoReturn

import typer

from cr_core.errors import Error, ExitCode
from cr_core.runtime.process import prepare_process

log = logging.getLogger(__name__)


def new_app(help_text: str) -> typer.Typer:
    app = typer.Typer(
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

    return app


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
