from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cr_core.errors import GitError
from cr_core.git.diff import parse_patch
from cr_core.git.repository import Repository
from cr_core.git.trees import EmptyTree, GitTree, WorkTree
from cr_core.llm.prompt import estimate_tokens
from cr_job.domain.change import Change
from cr_job.text.syntax import EXTENSIONS
from tests.cr_job.context.changes import (
    between,
    changed,
    code,
    context,
    filler,
    finding,
    labelled,
    surroundings,
    tracer,
)

BRACED = "    if (user == null) {\n        return;\n    }\n" + filler(150, end=";")
GUARDED = {
    "a.py": "def greet(user):\n    if user is None:\n        return\n"
    + filler(150)
    + "    show(user.id)\n",
    "A.java": "class A {\n  void greet(User user) {\n" + BRACED + "    show(user.id);\n  }\n}\n",
    "a.go": "package a\nfunc greet(user *User) {\n\tif user == nil {\n\t\treturn\n\t}\n"
    + filler(150, "\t")
    + "\tshow(user.id)\n}\n",
    "a.ts": "const greet = (user?: User) => {\n" + BRACED + "    show(user.id)\n}\n",
    "a.c": "void greet(struct user *user)\n{\n" + BRACED + "    show(user.id);\n}\n",
}
SHOP = {
    "shop/order.py": "from shop.money import to_cents\n\n\ndef total(order):\n"
    "    if not order:\n        return 0\n" + filler(6) + "    return order.price\n",
    "shop/money.py": "def to_cents(amount):\n    return round(amount * 100)\n",
    "legacy/money.py": "def to_cents(amount):\n    return amount\n",
    "shop/view.py": "from shop.order import total\n\n\ndef page(order):\n"
    "    due = total(order)\n    return f'{due} EUR'\n",
}


@pytest.fixture
def change(repo):
    return changed(repo, SHOP, "order.price", "to_cents(order.price)")


@pytest.mark.parametrize("path", GUARDED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_null_check_far_above_the_hunk_is_shown_without_the_rest(repo, path, newline):
    text = GUARDED[path].replace("\n", newline)
    base = repo.commit({path: text})
    shown = code(context(between(repo, base, repo.commit({path: text.replace(".id", ".name")}))))
    assert "if user" in shown or "if (user == null)" in shown
    assert "return" in shown
    assert "step_number_70" not in shown
    assert "\r" not in shown


def test_callers_then_the_imported_definition(change):
    snippets = surroundings(change).related
    assert [(snippet.label, snippet.file) for snippet in snippets] == [
        ("calls total", "shop/view.py"),
        ("defines to_cents", "shop/money.py"),
    ]
    assert "{due} EUR" in snippets[0].code


def test_snippets_keep_to_the_budget_and_repeat_nothing(change):
    in_diff = [("shop/order.py", line.new) for line in change.files[0].lines() if line.sign != "-"]
    for tokens in range(0, 400, 15):
        found, snippets = surroundings(change, tokens), context(change, tokens)
        assert sum(estimate_tokens(s.file + s.label + s.code) for s in found.related) <= tokens
        assert sum(estimate_tokens(s.code) for s in found.in_place) <= tokens
        places = [(s.file, s.line + n) for s in snippets for n in range(s.code.count("\n") + 1)]
        assert len(set(places + in_diff)) == len(places + in_diff)


def test_a_call_that_could_mean_either_of_two_methods_brings_neither(repo):
    files = {
        "main.py": "def run(thing):\n    pass\n",
        "a.py": "class A:\n    def ship_order(self):\n        return 1\n",
        "b.py": "class B:\n    def ship_order(self):\n        return 2\n",
    }
    assert context(changed(repo, files, "pass", "thing.ship_order()")) == []


def test_a_changed_comment_needs_no_context(repo):
    assert context(changed(repo, SHOP, "    return order", "    # net\n    return order")) == []


def test_unreadable_files_are_never_shown(change):
    snippets = context(change, readable=lambda path: path == "shop/order.py")
    assert {snippet.file for snippet in snippets} == {"shop/order.py"}


def test_a_secret_in_a_caller_is_blanked(repo):
    token = "glpat-" + "Zx81Kq0vLm3Tt9RbWc7H"
    files = {"a.py": "def log_in(a):\n    pass\n", "b.py": f"import a\na.log_in('{token}')\n"}
    shown = code(context(changed(repo, files, "(a)", "(a, b)")))
    assert "log_in" in shown
    assert token not in shown


def test_a_bare_patch_gets_nothing(change):
    bare = replace(change, base=EmptyTree(), head=EmptyTree())
    assert not tracer(bare).can_search
    assert context(bare) == []
    assert tracer(bare).trace([finding(bare, "to_cents")], 600) == [[]]


def test_a_tree_that_disagrees_with_the_diff_gets_nothing(change):
    stale = replace(change, head=change.base)
    assert context(stale) == []
    assert tracer(stale).trace([finding(stale, "to_cents")], 600) == [[]]


def test_the_working_tree_is_searched_whatever_git_is_set_to(repo, change):
    repo.write({"shop/new.py": "from shop.order import total\n\ntotal(7)\n", "shop/view.py": None})
    for setting in ("grep.lineNumber", "grep.column", "grep.extendedRegexp", "submodule.recurse"):
        repo.git("config", setting, "true")
    local = replace(change, head=WorkTree(repo.path))
    assert tracer(local).can_search
    assert labelled(context(local), "calls total") == [("shop/new.py", "total(7)")]


def test_a_failed_search_is_an_error(repo, change):
    with pytest.raises(GitError):
        context(replace(change, head=GitTree(Repository(repo.path / "gone"), "HEAD")))


def test_long_code_without_a_grammar_gets_the_lines_around(repo):
    rows = "".join(f"row {n}\n" for n in range(1, 401))
    base = repo.commit({"a.sql": rows})
    head = repo.commit({"a.sql": rows.replace("row 200\n", "new\n")})
    assert [s.numbers for s in context(between(repo, base, head))] == [
        range(192, 197),
        range(204, 209),
    ]


def test_a_changed_function_is_whole_with_the_constants_and_imports_that_it_uses(repo):
    text = (
        "import json\nimport os\n\nLIMIT = 5\nOTHER = 6\n\n\ndef unrelated():\n" + filler(150)
        + "\n\ndef run(x):\n" + filler(30).replace("step", "part") + "    return x\n"
    )  # fmt: skip
    shown = code(
        context(changed(repo, {"a.py": text}, "return x", "return json.dumps(LIMIT)"), 2000)
    )
    assert all(
        part in shown for part in ("def run(x):", "part_number_15", "LIMIT = 5", "import json")
    )
    assert not any(part in shown for part in ("step_number", "OTHER", "import os"))


@pytest.mark.parametrize(
    ("files", "new", "declared"),
    [
        (
            {
                "a.py": "from b import Cart\n\n\ndef f():\n    return 0\n",
                "b.py": "class Cart:\n    size: int\n",
            },
            "Cart.size",
            "size: int",
        ),
        (
            {
                "a.go": "package a\n\nfunc f(c *T) int {\n\treturn 0\n}\n",
                "b.go": "package a\n\ntype T struct {\n\tMaxSize uint8\n}\n",
            },
            "c.MaxSize",
            "MaxSize uint8",
        ),
        (
            {
                "A.java": "class A {\n  int f() {\n    return 0;\n  }\n}\n",
                "Limits.java": "class Limits {\n  static final long MAX_SIZE = 1L;\n}\n",
            },
            "Limits.MAX_SIZE",
            "long MAX_SIZE",
        ),
    ],
)
def test_types_fields_and_constants_of_other_files_are_shown(repo, files, new, declared):
    assert declared in code(surroundings(changed(repo, files, "return 0", f"return {new}")).related)


@pytest.mark.parametrize(
    ("new", "undefined"),
    [
        ("load_user(x)", ["load_user (no other file has this name)"]),
        ("save_user(x)", ["save_user (declared in b.py)"]),
        ("isinstance(x, str) and own_helper(x)", []),
        ("x.load_user()", []),
    ],
)
def test_a_name_that_the_file_cannot_have_is_pointed_out(repo, new, undefined):
    files = {
        "a.py": "def own_helper(x):\n    pass\n\n\ndef f(x):\n    return 0\n",
        "b.py": "def save_user(x):\n    pass\n",
    }
    assert (
        surroundings(changed(repo, files, "return 0", f"return {new}")).undefined["a.py"]
        == undefined
    )


class Files(EmptyTree):
    def __init__(self, files):
        super().__init__()
        self.files = files

    def _load(self, paths):
        return {path: self.files[path].encode() for path in paths if path in self.files}


PIECES = st.sampled_from(
    [
        *"(){}<>[].,;:=\"'#\n\n\n\r\t 值",
        "def ",
        "class ",
        "func ",
        "function ",
        "int ",
        "if ",
        "f",
        "x",
    ]
)


@settings(max_examples=300)
@given(st.sampled_from(list(EXTENSIONS.values())), st.lists(PIECES), st.lists(PIECES, min_size=1))
def test_broken_code_yields_only_its_own_lines(suffixes, above, line):
    path, kept = f"a{suffixes[0]}", "".join(above).split("\n")
    old = "".join(line).replace("\n", "")
    new = f"{old}f(x)"
    patch = f"--- a/{path}\n+++ b/{path}\n@@ -{len(kept) + 1} +{len(kept) + 1} @@\n-{old}\n+{new}\n"
    base, head = (Files({path: "\n".join([*kept, last, *kept])}) for last in (old, new))
    change = Change(parse_patch(patch), base, head)
    lines = [text.rstrip() for text in head.read(path).split("\n")]
    for snippet in context(change) + tracer(change).trace([finding(change, "f(x)")], 600)[0]:
        shown = snippet.code.split("\n")
        assert shown == lines[snippet.line - 1 :][: len(shown)]
