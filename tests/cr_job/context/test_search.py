import os
import shutil

import pytest

from tests.cr_job.context.changes import changed, context, finding, labelled, tracer

GIT_WITHOUT_PCRE = """#!/bin/sh
case " $* " in *" -P "*)
  echo "fatal: cannot use Perl-compatible regexes when not compiled with USE_LIBPCRE" >&2; exit 128
esac
exec "{git}" "$@"
"""


@pytest.mark.parametrize("has_pcre", [True, False])
def test_any_git_finds_callers_definitions_and_settings(repo, tmp_path, monkeypatch, has_pcre):
    files = {
        "app/rows.py": "from app.cells import split_cells\n\ndef parse_rows(text):\n    pass\n",
        "app/cells.py": "def split_cells(limit):\n    return limit\n",
        "app/load.py": "from app.rows import parse_rows\n\nparse_rows(1)\n",
        "app.yml": "rows:\n  max-size: 5\n",
    }
    call = 'split_cells(config.get("rows.max-size"))'
    change = changed(repo, files, "text):\n    pass", f"text, strict):\n    {call}")
    if not has_pcre:
        git = tmp_path / "bin/git"
        git.parent.mkdir()
        git.write_text(GIT_WITHOUT_PCRE.format(git=shutil.which("git")))
        git.chmod(0o755)
        monkeypatch.setenv("PATH", str(git.parent), prepend=os.pathsep)

    snippets = context(change)
    [trace] = tracer(change).trace([finding(change, call)], 600)

    assert [file for file, _ in labelled(snippets, "calls parse_rows")] == ["app/load.py"]
    assert [file for file, _ in labelled(snippets, "defines split_cells")] == ["app/cells.py"]
    assert [file for file, _ in labelled(trace, "sets rows.max-size")] == ["app.yml"]
