"""Notebooks: their cells are reviewed, on the lines of their JSON."""

import base64
import json
import random

import pytest

from cr_core.git.diff import as_added
from cr_job.domain.change import Change
from cr_job.engine.select.notebooks import Notebooks
from cr_job.text.notebooks import read_notebook
from tests.cr_job.engine.test_look_ups import asking
from tests.inprocess import review_branch

TOKEN = "glpat-" + "Zx9kQ2mN7pL4vB8cT1wR"
LOAD = 'import pandas as pd\n%matplotlib inline\nrows = pd.read_csv("订单.csv")'
SHARE = 'count = len(rows)\nshare = rows["paid"].sum() / count\nprint(share)'


def plot(size, seed=0):
    image = base64.b64encode(random.Random(seed).randbytes(size)).decode()
    return {"output_type": "display_data", "data": {"image/png": image}, "metadata": {}}


def printed(text):
    return {"output_type": "stream", "name": "stdout", "text": text.splitlines(True)}


def cell(source, *outputs, kind="code", is_split=True):
    source = source.splitlines(True) if is_split else source
    return {"cell_type": kind, "metadata": {}, "outputs": outputs, "source": source}


def notebook(*cells, language="python", indent=1):
    metadata = {"kernelspec": {"language": language, "name": "the-kernel"}}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4}
    return json.dumps(document, indent=indent, ensure_ascii=False) + "\n"


def line_of(text, part):
    return next(n for n, line in enumerate(text.split("\n"), 1) if part in line)


def prompts(model):
    return "\n".join(chat.prompt for chat in model.chats)


@pytest.fixture
def before(project, model):
    model.plant("/ count", "high", "Division by zero.", suggestion="share = 0")
    project.repo.commit({"a.ipynb": notebook(cell(LOAD, printed("earlier output\n")))})


@pytest.mark.parametrize("is_collapsed", [False, True])
def test_a_comment_is_on_the_json_line_of_its_code(project, before, model, job, is_collapsed):
    text = notebook(cell(LOAD, plot(90_000), printed("later output\n")), cell(SHARE))
    mr = project.open_mr({"a.ipynb": text})
    mr.collapsed = {"a.ipynb"} if is_collapsed else set()
    review = job(mr, fail_on="never")
    (thread,) = mr.threads
    assert review.status == "complete"
    assert thread.position["new_line"] == review.findings[0].line == line_of(text, "/ count")
    assert "```suggestion" not in thread.body
    assert '+ share = rows["paid"].sum() / count\n' in prompts(model)
    assert not any(word in prompts(model) for word in ("later output", "image/png", "the-kernel"))


def test_a_diff_too_large_for_gitlab_gets_a_thread_on_the_file(gitlab, project, before, job):
    mr = project.open_mr({"a.ipynb": notebook(cell(LOAD, plot(9_000_000)), cell(SHARE))})
    gitlab.inject("400", "POST .*/discussions$", times=2)  # on its line, in full and in brief
    assert job(mr, fail_on="never").status == "complete"
    (thread,) = mr.threads
    assert thread.position["position_type"] == "file" and "/ count" in thread.body


def test_running_it_again_costs_nothing_and_repeats_nothing(project, before, model, job):
    mr = project.open_mr({"a.ipynb": notebook(cell(LOAD), cell(SHARE, printed(f"{TOKEN}\n")))})
    job(mr)
    model.chats.clear()
    outputs = (plot(500, seed=1), printed("one\ntwo\n"))
    text = notebook(cell(LOAD, *outputs), cell(SHARE, printed(f"{TOKEN}\n")))
    mr.push({"a.ipynb": text})
    review = job(mr)
    assert [thread.resolved for thread in mr.threads] == [False, False]
    assert not [chat for chat in model.chats if chat.schema in ("Findings", "Verification")]
    assert [f.line for f in review.findings] == [line_of(text, TOKEN), line_of(text, "/ count")]


def test_new_outputs_alone_are_skipped_but_scanned(project, before, model, job):
    text = notebook(cell(LOAD, plot(90_000), printed(f'ok\nDB_PASSWORD = "Xk29!fhq0Lm"\n{TOKEN}')))
    mr = project.open_mr({"a.ipynb": text})
    review = job(mr)
    assert (review.files[0].status, review.status) == ("skipped", "complete")
    assert "outputs" in review.files[0].reason and not model.chats
    lines = {thread.position["new_line"] for thread in mr.threads}
    assert lines == {line_of(text, TOKEN), line_of(text, "DB_PASSWORD")}
    assert TOKEN not in review.model_dump_json()


@pytest.mark.parametrize(("indent", "is_split"), [(None, True), (2, False)])
def test_code_that_shares_a_line_is_reviewed_and_quoted(project, before, job, indent, is_split):
    code = f'{SHARE}\nassert (share, "none")\nassert (count, "no rows")'
    text = notebook(cell(LOAD), cell(code, plot(90_000), is_split=is_split), indent=indent)
    mr = project.open_mr({"a.ipynb": text})
    job(mr)
    job(mr, full=True)
    assert [t.position["new_line"] for t in mr.threads] == [line_of(text, "/ count")] * 3
    assert sum("assert (count" in thread.body for thread in mr.threads) == 1


@pytest.mark.parametrize(
    "text", ['{"cells": [\n<<<<<<< HEAD\n]}', "[]", '{"cells": ["x = 1"]}', "[" * 5000]
)
def test_an_invalid_notebook_fails(project, job, text):
    review = job(project.open_mr({"a.ipynb": text}))
    assert review.exit_code == 3 and "not a valid notebook" in review.files[0].reason


@pytest.mark.parametrize(
    ("cells", "language", "fires"),
    [
        ([cell("!pip install x\nfiles = !ls (\nlen?\nassert (a, 'b')")], "python", True),
        ([cell("%%time\nassert (a, 'b')")], "python", True),
        ([cell("%time assert (a, 'b')")], "python", True),
        ([cell("x = 1\n# %% [markdown]\nassert (a, 'b')")], "python", True),
        ([cell("%%bash\necho '"), cell("assert (a, 'b')")], "python", True),
        ([cell("a.strip()"), cell("assert (a, 'b')\na.strip()")], "python", True),
        ([cell("%%sql\nassert (a, 'b')")], "python", False),
        ([cell("assert (a, 'b')", kind="markdown")], "python", False),
        ([cell("x = 1", printed("assert (a, 'b')"))], "python", False),
        ([cell("assert (a, 'b')")], "R", False),
    ],
)
def test_python_rules_see_only_python(shop, model, cells, language, fires):
    shop.commit({"a.ipynb": notebook(*cells, language=language)})
    found = [finding.rule_id for finding in review_branch(shop, model).findings]
    assert found == ["py-assert-tuple"] * fires


def test_a_changed_cell_is_shown_whole(project, model, job):
    steps = "".join(f"step_{n} = prepare({n})\n" for n in range(20))
    others = cell(steps.replace("step", "other") * 9)
    project.repo.commit({"a.ipynb": notebook(others, cell(steps + "a = 1"))})
    job(project.open_mr({"a.ipynb": notebook(others, cell(steps + "a = 2"))}))
    assert "step_0" in prompts(model) and "other_0" not in prompts(model)


def test_a_thread_on_the_json_is_about_the_row_that_it_holds():
    text, notebooks = notebook(cell(LOAD, plot(9)), cell(SHARE)), Notebooks(Change([]))
    (cells,) = notebooks.cell_diffs([as_added("a.ipynb", text)]).values()
    row = notebooks.row_at("a.ipynb", line_of(text, "/ count"))
    assert "/ count" in cells.signed("+")[row - 1].text


def test_a_look_up_shows_cells_only(shop, model):
    from_elsewhere = notebook(cell("threshold = 5", printed("threshold printed\n")))
    shop.commit_to("main", {"b.ipynb": from_elsewhere})
    shop.rebase("main")
    shop.commit({"c.py": "use(threshold)\n"})
    asking(model, "Findings", "threshold")
    review_branch(shop, model)
    assert "threshold = 5" in prompts(model) and "printed" not in prompts(model)


@pytest.mark.parametrize("is_applied", [True, False])
def test_a_patch_is_read_with_the_file_on_either_side(cli, repo, is_applied):
    base = repo.commit({"a.ipynb": notebook(cell(LOAD))})
    text = notebook(cell(LOAD, plot(90_000)), cell("assert (a, 'b')"))
    patch = repo.run("diff", base, repo.commit({"a.ipynb": text}))
    if not is_applied:
        repo.git("checkout", base)
    run = cli("cr-job", "review", "--diff=-", "--no-model", "--json=-", stdin=patch, cwd=repo.path)
    assert [f["line"] for f in json.loads(run.stdout)["findings"]] == [line_of(text, "assert")]


def test_recheck_finds_code_and_outputs_where_they_are_now(cli, shop, tmp_path):
    faulty = cell('assert (a, "b")', printed(TOKEN))
    shop.commit({"a.ipynb": notebook(faulty)})
    report = tmp_path / "report.json"
    cli("cr-job", "review", "--base=main", "--no-model", "--json", report, cwd=shop.path)
    shop.write({"a.ipynb": (text := notebook(cell(LOAD), faulty))})
    output = cli("cr-job", "recheck", report, cwd=shop.path).stdout
    assert all(f"a.ipynb:{line_of(text, part)}" in output for part in ("assert", TOKEN))


def test_pieces_of_a_source_are_joined_as_jupyter_joins_them():
    pieces = ["a = ", "1\r\n", "\n", "b = 2\nc", " = 3"]
    old_format = {"worksheets": [{"cells": [{"cell_type": "code", "input": pieces}]}]}
    script = read_notebook(json.dumps(old_format)).script
    assert script == "# %% [python]\na = 1\n\nb = 2\nc = 3\n"
