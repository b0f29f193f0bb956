"""Every sentence in the source that can reach a review's reader has its Chinese."""

import ast
import re
from fnmatch import fnmatch
from pathlib import Path

import pytest

from cr_core.secrets.formats import _FORMATS
from cr_core.text.translation import PLACEHOLDER, entries, in_chinese

ROOT = Path(__file__).parents[3]

# Their sentences stay in English. Any other file is checked, and so is a new one.
FOR_OPERATORS = """
    cr_job/cli.py cr_job/commands/* cr_job/backtest/* cr_job/app/doctor* cr_job/app/*_check.py
    cr_job/app/target.py cr_job/app/vllm_server.py cr_job/render/json.py cr_job/render/outputs.py
    cr_job/recheck/notes.py cr_job/rules/examples.py cr_job/sources/author/* cr_job/sources/git.py
    cr_job/sources/patch.py cr_job/sources/paths.py cr_job/forges/gitlab/branch_pipeline.py
    cr_job/forges/gitlab/commit_status.py cr_job/forges/gitlab/job_token.py
    cr_job/forges/gitlab/urls.py cr_core/git/diff.py cr_core/runtime/cli.py
    cr_core/runtime/progress.py cr_core/settings.py cr_core/knowledge/writer.py
    cr_core/knowledge/build/* cr_core/knowledge/entry.py cr_core/gitlab/snapshot_origin.py
    cr_core/gitlab/missing.py cr_core/text/nearest.py cr_core/text/dates.py cr_core/documents/*
"""
FOR_THE_MODEL = """
    cr_job/engine/model/prompts.py cr_job/engine/model/listing.py cr_job/engine/model/answer.py
    cr_job/context/lookups.py cr_job/context/names.py cr_core/knowledge/embedding/export.py
"""
WORD_LISTS = """
    cr_job/text/wording.py cr_job/rules/secrets.py
    cr_job/context/grammar.py cr_job/context/flow.py cr_core/secrets/*
    cr_core/comments/* cr_core/text/languages.py cr_core/text/words.py
"""
SERVICE_FILES_THAT_REPORT = ("jobs.py", "reviewer.py", "reviewer_process.py", "runs.py")
# In the files that are checked: sentences that only a log, a prompt or a program gets.
NEVER_SHOWN = """
    set CR_MODEL_URL to the model server's URL, ending in /v1, or pass --no-model to run rules and
    the secret scan alone | does not answer as the review service does | is it that service, and of
    the same release as this job's image? | the service can be asked only by a job in a merge
    request's pipeline | is CR_SERVICE_URL the service's address? | cannot be used with the service
    (CR_SERVICE_URL), which reviews by its own settings and those of .review/config.yml | cannot
    lower this project's gate, which is | the service's token cannot read the fork's pipelines |
    cannot add to | it is behind a symbolic link | save it as UTF-8 first | none of this report's
    files or commits is here | run it in its repository | ` is not a time such as
    2025-03-01T12:00:00Z | # Read from a merge request's target branch | Each value shown is the
    default | trying again in | giving up until its next event | the chat service | every group |
    A reviewer said | no reason was given | not fetched | Value error | in "<unicode string>" |
    to continue this discussion | number of roles has reached the limit | number of users has
    reached the limit | number of collections | not loaded | not fully loaded | key in |
    and pool == | and position < | bold red | bold yellow | bold green | import serve |
    \\ No newline at end of file | You have not reviewed this merge request. | That was before the
    latest push.
"""
_READS_TEXT = re.compile(r"(?:log|re|regex)\.\w+|.*\.(?:starts|ends)with|Field|compiled")
_SENTENCE = re.compile(r"(?<![\w-])[A-Za-z][a-z]+,? [a-z]{2,}(?![\w(])")


def is_checked(path: Path) -> bool:
    name = str(path.relative_to(ROOT))
    if name.startswith("cr_job/service/"):
        return path.name in SERVICE_FILES_THAT_REPORT
    exempt = (FOR_OPERATORS + FOR_THE_MODEL + WORD_LISTS).split()
    return not any(fnmatch(name, glob) for glob in exempt)


def checked_trees():
    paths = sorted([*ROOT.glob("cr_job/**/*.py"), *ROOT.glob("cr_core/**/*.py")])
    return {path: ast.parse(path.read_text()) for path in paths if is_checked(path)}


def written_strings(node):
    """Not docstrings, logs, patterns, or what other text is compared with."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    reads_text = isinstance(node, ast.Call) and _READS_TEXT.fullmatch(ast.unparse(node.func))
    if is_docstring or reads_text or isinstance(node, ast.Compare):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from written_strings(child)


def untranslated(tree):
    known = "\n".join(english for kind in entries().values() for english in kind)
    known += " ".join(NEVER_SHOWN.split())
    for text in written_strings(tree):
        if re.search(r"[一-鿿]|\\[bsw]|\(\?|^\s*query\b", text):  # Chinese, a pattern, GraphQL
            continue
        for clause in re.split(r"[;:.] |\n", text):
            is_known = clause.strip(" ,.:;()/*@") in known or in_chinese(clause) != clause
            if _SENTENCE.search(clause) and not is_known:
                yield clause.strip()


def test_each_sentence_in_the_source_has_an_entry():
    missing = [
        f"{path.relative_to(ROOT)}: {clause}"
        for path, tree in checked_trees().items()
        for clause in untranslated(tree)
    ]
    assert not missing, "add these to cr_core/text/zh/:\n" + "\n".join(missing)


def test_a_new_sentence_is_noticed():
    source = 'raise GitError(f"{path} is locked; the disk is full at {place}")'
    assert list(untranslated(ast.parse(source))) == ["the disk is full at"]


def test_each_step_has_a_name():
    naming = (
        r"""(?:\.(?:note|timed|failed|fail_if_none_has)\(|Step\(\s*name=|_STEP = )"([\w-]+)\""""
    )
    sources = (path.read_text() for path in ROOT.glob("cr_job/**/*.py"))
    names = {name for source in sources for name in re.findall(naming, source)}
    assert names == entries()["step"].keys()


def test_each_kind_of_secret_has_a_name():
    for kind, _, _ in _FORMATS:
        assert not re.search(r"\b(?:token|key|secret|webhook)\b", in_chinese(kind, "secret"))


@pytest.mark.parametrize("kind", entries())
def test_each_entry_is_reached_and_keeps_its_values(kind):
    def filled(text):
        return PLACEHOLDER.sub(lambda placeholder: f"<{placeholder[1]}>", text)

    for english, chinese in entries()[kind].items():
        assert sorted(PLACEHOLDER.findall(english)) >= sorted(PLACEHOLDER.findall(chinese))
        rest = (" X", "：X") if english.endswith(":") else ("", "")
        assert in_chinese(filled(english) + rest[0], kind) == filled(chinese) + rest[1]


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        (
            "generated; not read, so not scanned for secrets",
            "自动生成的文件；未读取，因此未扫描密钥",
        ),
        (
            "a.py: rule no-eval: it ran out of time; simplify it; and 3 more",
            "a.py：规则 no-eval：匹配超时，请简化该规则；另有 3 个",
        ),
        ("binary: no lines changed", "binary：内容未变"),  # a file may have any name
        ("cr-ignore[bug]: generated; see the log", "cr-ignore[bug]：generated; see the log"),
        ("the model server answered 500: a bug; deleted", "模型服务返回 500：a bug; deleted"),
        ("dismissed by {0}\\1", "已被 {0}\\1 标为误报"),
        ("Words: of. an earlier; release\n", "Words: of. an earlier; release\n"),
        ("", ""),
    ],
)
def test_only_the_products_own_words_are_translated(english, chinese):
    assert in_chinese(english) == chinese
