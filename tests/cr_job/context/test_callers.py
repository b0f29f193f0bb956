import pytest

from tests.cr_job.context.changes import (
    between,
    changed,
    context,
    edit,
    labelled,
    surroundings,
    tracer,
)

# The first file defines it, the second calls it, and the rest hold namesakes. Each call that
# must be found passes 1.
PROJECTS = {
    "python function": {
        "app/rows.py": "def parse_rows(text):\n    return text\n",
        "app/load.py": "from app.rows import parse_rows\n\nparse_rows(1)\n",
        "app/other.py": "def parse_rows(x):\n    return x\n\nparse_rows(2)\n",
        "app/a.py": "from app.other import parse_rows\n\nparse_rows(3)\n",
        "app/b.py": "from app import rows\n'rows.parse_rows(4)'\nx = 0  # rows.parse_rows(5)\n",
    },
    "python alias": {
        "app/rows.py": "def parse_rows(text):\n    return text\n",
        "app/load.py": "from .rows import (\n    parse_rows as read,\n)\n\nread(1)\n",
    },
    "python package": {
        "app/rows/csv.py": "def parse_rows(text):\n    return text\n",
        "main.py": "import app.rows\n\napp.rows.parse_rows(1)\n",
    },
    "python method": {
        "app/cart.py": "class Cart:\n    def get(self, text):\n        return text\n",
        "app/view.py": "from app.cart import Cart\n\ndef f(basket: Cart, seen):\n"
        "    seen.get(2)\n    basket.get(1)\n",
        "app/a.py": "def g(options):\n    options.get(3)\n",
    },
    "python constructor": {
        "app/cart.py": "class Cart:\n    def __init__(self, text):\n        pass\n",
        "app/view.py": "from app.cart import Cart\n\ndef f() -> Cart:\n    return Cart(1)\n",
    },
    "python in Chinese": {
        "应用/行.py": "def 解析(text):\n    return text\n",
        "应用/主.py": "# 说明：读取\nfrom 应用.行 import 解析\n\n结果 = 解析(1)\n",
    },
    "java overload": {
        "src/com/example/Cart.java": "class Cart {\n  void add(int text) {}\n"
        "  void add(int a, int b, int c) {}\n}\n",
        "src/com/example/Shop.java": "class Shop {\n  Cart c;\n  void f(List<Cart> all) {\n"
        "    all.add(2);\n    c.add(3, 3, 3);\n    c.add(1);\n  }\n}\n",
    },
    "java interface": {
        "a/PayImpl.java": "class PayImpl implements Pay {\n  public void send(int text) {}\n}\n",
        "b/Shop.java": "class Shop {\n  private Pay gateway;\n  void f() {\n"
        "    gateway.send(1);\n  }\n}\n",
        "b/Mail.java": "class Mail {\n  void send(int x) {}\n  void g() {\n    send(2);\n  }\n}\n",
    },
    "go function": {
        "rows/rows.go": "package rows\n\nfunc Parse(text int) {}\n",
        "main.go": 'package main\n\nimport (\n\t"net/url"\n\t"shop.test/app/rows"\n)\n\n'
        "func main() {\n\turl.Parse(2)\n\trows.Parse(1)\n}\n",
        "b/b.go": "package b\n\nfunc Parse(x int) {}\n\nfunc f() {\n\tParse(3)\n}\n",
    },
    "go method": {
        "a/cart.go": "package a\n\nfunc (c *Cart) Add(text int) {}\n",
        "a/shop.go": "package a\n\nfunc f(b *Cart, wg *sync.WaitGroup) {\n\twg.Add(2)\n"
        "\tb.Add(1)\n}\n",
    },
    "typescript arrow": {
        "src/rows/index.ts": "export const parse = (text: string) => text\n",
        "src/view.tsx": "import { parse } from './rows'\n\nJSON.parse(2)\nparse(1)\n",
        "src/a.ts": "import { parse } from 'yaml'\n\nparse(3)\n",
    },
    "javascript require": {
        "lib/rows.js": "exports.parseRows = function (text) {\n  return text\n}\n",
        "app.js": "const rows = require('./lib/rows')\n\nrows.parseRows(1)\n",
    },
    "javascript object": {
        "api.js": "export const api = {\n  fetchUser(text) {},\n}\n",
        "app.js": "import { api } from './api.js'\n\napi.fetchUser(1)\n",
    },
    "c": {
        "rows.c": "char *\nparse_rows(int text)\n{\n\treturn 0;\n}\n",
        "main.c": "char *parse_rows(int);\n\nint main(void)\n{\n\tparse_rows(1);\n}\n",
        "a.c": "static int parse_rows(int x) { return x; }\nint f(void) {\n\tparse_rows(2);\n}\n",
    },
    "c++": {
        "db.h": "class API_EXPORT Store {\n public:\n  void Put(int text);\n};\n",
        "main.cc": "void f(Store* db, Cache* cache) {\n  cache->Put(2);\n  db->Put(1);\n}\n",
    },
    "c#": {
        "Cart.cs": "class Cart {\n  public void Add(int text) {}\n}\n",
        "Shop.cs": "class Shop {\n  void F(Cart c) {\n    c.Add(1);\n  }\n}\n",
    },
    "rust": {
        "cart.rs": "impl Cart {\n    pub fn add_item(&self, text: i32) {}\n}\n",
        "main.rs": "fn f(c: &Cart) {\n    c.add_item(1);\n}\n",
    },
    "kotlin": {
        "Cart.kt": "class Cart {\n    fun addItem(text: Int) {\n    }\n}\n",
        "Shop.kt": "fun f(c: Cart) {\n    c.addItem(1)\n}\n",
    },
    "swift": {
        "Cart.swift": "class Cart {\n    func addItem(_ text: Int) {}\n}\n",
        "Shop.swift": "func f(c: Cart) {\n    c.addItem(1)\n}\n",
    },
    "scala": {
        "Cart.scala": "class Cart {\n  def addItem(text: Int): Int = 0\n}\n",
        "Shop.scala": "object Shop {\n  def f(c: Cart) =\n    c.addItem(1)\n}\n",
    },
    "php": {
        "Cart.php": "<?php\nclass Cart {\n  function addItem($text) {}\n}\n",
        "shop.php": "<?php\n$cart->addItem(1);\n",
    },
    "ruby": {
        "cart.rb": "class Cart\n  def add_item(text)\n    0\n  end\nend\n",
        "shop.rb": "cart.add_item 1\n",
    },
    "lua": {
        "cart.lua": "function Cart.add_item(text)\n  return 0\nend\n",
        "shop.lua": "Cart.add_item(1)\n",
    },
    "dart": {
        "cart.dart": "class Cart {\n  void addItem(int text) {}\n}\n",
        "shop.dart": "void f(Cart c) {\n  c.addItem(1);\n}\n",
    },
    "bash": {"lib.sh": "add_item() {\n  echo text\n}\n", "run.sh": "add_item 1\n"},
}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_changed_function_brings_its_caller_and_no_namesakes(repo, name):
    files = PROJECTS[name]
    snippets = context(changed(repo, files, "text", "words"))
    calls = [snippet for snippet in snippets if snippet.label.startswith("calls ")]
    assert [call.file for call in calls] == [list(files)[1]]
    assert [digit for digit in calls[0].code if digit.isdigit()] == ["1"]
    assert files[calls[0].file].split("\n")[calls[0].line - 1] == calls[0].code


ROWS = PROJECTS["python function"]


def test_a_renamed_function_brings_the_caller_of_its_old_name(repo):
    snippets = context(changed(repo, ROWS, "parse_rows", "read_rows"))
    assert labelled(snippets, "calls parse_rows") == [("app/load.py", "parse_rows(1)")]


def test_a_deleted_file_brings_the_callers_of_what_it_defined(repo):
    change = between(repo, repo.commit(ROWS), repo.commit({"app/rows.py": None}))
    assert labelled(context(change), "calls parse_rows") == [("app/load.py", "parse_rows(1)")]


def test_a_caller_that_the_change_updates_in_another_unit_is_not_shown(repo):
    base = repo.commit(ROWS)
    edit(repo, "app/rows.py", "text", "text, limit")
    change = between(repo, base, edit(repo, "app/load.py", "(1)", "(1, 9)"))
    assert tracer(change).context([[change.files[1]]], 600, 600)[0].related == []


def test_a_function_passed_as_a_callback_is_a_use(repo):
    files = ROWS | {"app/load.py": "from app.rows import parse_rows\n\nmap(parse_rows, texts)\n"}
    snippets = context(changed(repo, files, "text", "text, limit"))
    assert labelled(snippets, "uses parse_rows") == [("app/load.py", "map(parse_rows, texts)")]


def test_a_static_function_has_no_callers_elsewhere(repo):
    files = {"a.c": "static int step(int a) { return a; }\n", "b.c": "int f() { step(1); }\n"}
    assert context(changed(repo, files, "int a", "long a")) == []


def test_every_altered_function_gets_a_caller_before_any_gets_two(repo):
    names = [f"task_{letter}" for letter in "abcdef"]
    library = "".join(f"def {name}(a):\n    pass\n" for name in names)
    calls = "".join(f"lib.{name}(1)\n" + "x = 0\n" * 5 for name in names)
    users = {f"user{n}.py": "import lib\n" + calls for n in range(4)}
    base = repo.commit({"lib.py": library} | users)
    change = between(repo, base, repo.commit({"lib.py": library.replace("(a)", "(a, b)")}))
    labels = [snippet.label for snippet in context(change, tokens=160)]
    assert set(labels) == {f"calls {name}" for name in names}
    assert len(labels) < 2 * len(names)


def test_the_caller_of_a_common_name_is_found_among_many_namesakes(repo):
    crowd = {f"app/a{n}.py": "def f(options):\n    options.get(2)\n" for n in range(80)}
    snippets = context(changed(repo, PROJECTS["python method"] | crowd, "text", "words"))
    assert labelled(snippets, "calls get") == [("app/view.py", "basket.get(1)")]


def test_more_names_than_one_search_takes(repo):
    names = [f"function_{n}_with_a_long_name" for n in range(600)]
    libraries = {
        f"lib{n}.c": "".join(f"int {name}(int a) {{}}\n" for name in names[n::30])
        for n in range(30)
    }
    main = "void run() {\n" + "".join(f"  {name}(1);\n" for name in names) + "}\n"
    base = repo.commit(libraries | {"main.c": main})
    head = repo.commit({path: text.replace("int a", "long a") for path, text in libraries.items()})
    change = between(repo, base, head)
    found = tracer(change).context([[file] for file in change.files], 0, 1500)
    assert {s.label for one in found for s in one.related} == {f"calls {name}" for name in names}


NEIGHBOURS = {
    "lib.py": 'def first(a):\n    """One."""\n    log(a)\n    save(a)\n\n\n'
    "def second(a):\n    pass\n\n\ndef third(a):\n    pass\n",
    "main.py": "import lib\n\nlib.first(1)\nlib.second(2)\nlib.third(3)\n",
}


@pytest.mark.parametrize(
    ("old", "new", "labels"),
    [
        ("    save(a)\n", "", {"calls first"}),
        ("def second(a):\n    pass\n\n\n", "", {"calls second"}),
        ("One.", "The first.", set()),
        ("def third", "def fourth(a):\n    pass\n\n\ndef third", set()),
    ],
)
def test_only_the_function_that_changed_brings_callers(repo, old, new, labels):
    assert {
        snippet.label for snippet in surroundings(changed(repo, NEIGHBOURS, old, new)).related
    } == labels


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_files_saved_on_windows(repo, encoding):
    files = {
        "a.py": "def pay(a):  # 付款\r\n    pass\r\n",
        "b.py": "from a import pay\r\npay(1)\r\n",
    }
    base = repo.commit({path: text.encode(encoding) for path, text in files.items()})
    head = repo.commit({"a.py": files["a.py"].replace("(a)", "(a, b)").encode(encoding)})
    assert labelled(context(between(repo, base, head)), "calls pay") == [("b.py", "pay(1)")]
