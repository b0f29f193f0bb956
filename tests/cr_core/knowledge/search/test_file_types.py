import pytest

from cr_core.git.diff import as_added
from cr_core.knowledge.search.query import Query
from cr_core.knowledge.store.layout import file_type, term_id
from cr_core.playbook.rule import PlaybookRule


@pytest.mark.parametrize(("suffix", "language"), [("svelte", "typescript"), ("ipynb", "python")])
def test_a_file_that_holds_a_language_gets_its_knowledge(suffix, language):
    path = f"a.{suffix}"
    types = Query([as_added(path, "x = 1")]).file_types
    assert file_type("", language) in types and file_type("", "go") not in types
    assert term_id(f".{suffix}") in types, "as release 0.1.0 indexed it"
    assert PlaybookRule(id="r", kind="seed", text="Do.", languages=(language,)).applies_to(path)
