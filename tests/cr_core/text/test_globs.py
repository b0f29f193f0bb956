import pytest

from cr_core.errors import UsageError
from cr_core.git.trees import WorkTree
from cr_core.policy.layer import Layer
from cr_core.text.globs import matches
from cr_job.team.config import read_config


@pytest.fixture
def config(tmp_path):
    def load(text):
        (tmp_path / ".review").mkdir(exist_ok=True)
        (tmp_path / ".review/config.yml").write_text(text)
        return read_config(Layer(WorkTree(tmp_path)))[1]

    return load


@pytest.mark.parametrize(
    "typed",
    [
        "[docs/, '*.md', '*.txt']",
        "docs/, *.md, *.txt",
        "docs/;*.md;*.txt",
        "docs/，*.md、*.txt",
        "['./docs/, *.md', '', '*.txt']",
        "[docs/, '*.{md, txt}']",
        "|\n  # prose, mostly\n  docs/\n  *.md\n\n  *.txt\n",
    ],
)
def test_a_list_works_however_it_is_typed(config, typed):
    assert config(f"exclude: {typed}").exclude == ["docs/", "*.md", "*.txt"]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("docs build", "one pattern or several"),
        ("['docs/** build/**']", "is several"),
        ("['*.md *.txt']", "is several"),
        ("'[docs/, build/]'", "is several"),
        ("|\n  - docs\n  - build", "is several"),
        ("['[abc.py']", "not closed"),
        ("['*.{js']", "not closed"),
        ("['[z-a].py']", "malformed"),
        (r"['src\gen\*.py']", "backslash"),
        ("['^docs/.*']", "regular expression"),
        ("['../shared']", "no path"),
        ("['!']", "no path"),
        ("[“docs”]", "quotes"),
        ("{docs: true}", "valid list"),
    ],
)
@pytest.mark.parametrize("setting", ["exclude", "include"])
def test_a_malformed_pattern_is_an_error(config, setting, typed, cause):
    with pytest.raises(UsageError, match=f"{setting}.*{cause}"):
        config(f"{setting}: {typed}")


@pytest.mark.parametrize(
    ("glob", "path"),
    [
        ("My Docs/Old Notes/**", "My Docs/Old Notes/a.md"),
        (r"a\,b.csv", "a,b.csv"),
        (r"app/\[id\]/", "app/[id]/page.tsx"),
        ("{{name}}/", "{{name}}/a.py"),
        (".*.swp", ".a.swp"),
        ("v[0-9]/", "v1/a.py"),
    ],
)
def test_unusual_names_can_be_matched(config, glob, path):
    assert matches(config(f"exclude: ['{glob}']").exclude, path)


def test_names_typed_as_one_string(config):
    assert config("guidelines: A.md, docs/B.md").guidelines == ["A.md", "docs/B.md"]
