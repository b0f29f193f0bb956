import signal
import subprocess
import sys

import pytest

TOKEN = "glpat" + "-" + "aB3dE5gH7jK9mN1pQ2sT"
PROGRAM = """
import time, typer
from pathlib import Path
from cr_core.runtime import cli
from cr_core.files import io as files
from cr_core.runtime import progress
from cr_core import errors
app = cli.new_app("")
@app.command()
def work():
    {}
cli.run(app)
"""


def start(statement):
    command = [sys.executable, "-c", PROGRAM.format(statement), "work"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("statement", "code", "message"),
    [
        ("raise typer.Exit(1)", 1, ""),
        (f"raise errors.UsageError('\\x1b[2J {TOKEN}')", 2, "error: \ufffd[2J [REDACTED]"),
        ("raise errors.ModelError('down')", 3, "error: down"),
        (f"raise KeyError('{TOKEN}')", 3, "this is a bug"),
        ("with progress.progress('Files', 2) as files: files.advance(2)", 0, "Files: 2/2"),
    ],
)
def test_exit_codes_and_what_is_logged(statement, code, message):
    process = start(statement)
    out, err = process.communicate()
    assert (process.returncode, out) == (code, "")
    assert message in err and TOKEN not in err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_is_incomplete(number):
    process = start("print(flush=True); time.sleep(60)")
    process.stdout.readline()
    process.send_signal(number)
    assert (process.communicate()[1], process.returncode) == ("error: interrupted\n", 3)


def test_a_reader_that_leaves_does_not_trip_the_gate():
    with start("files.write_text(Path('-'), 'x' * 10**6)") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("error: interrupted\n", 3)
