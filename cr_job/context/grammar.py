"""What the tracer knows about each language."""

from dataclasses import dataclass
from typing import Literal

from cr_job.text import components
from cr_job.text.syntax import EXTENSIONS

# Lines that may define NAME, in the syntax that PCRE and `re` share. A parse has the last word.
_AFTER_KEYWORD = (
    r"\b(?:def|class|func|fn|fun|function|type|struct|trait|object|module)[ \t]+"
    r"(?:[(<][^)>\n]{0,80}[)>][ \t]*)?(?:\w+[.:])?NAME(?!\w)"
)
_AFTER_TYPE = (
    r"^(?:[ \t]*+(?!(?:return|new|throw|else|case|await)\b)"
    r"(?:[\w#<>\[\],.?]++[ \t*&:]++(?!\()){1,16}+)?(?=[^ (\n]++ ?\()NAME ?\("
    r"|\b(?:class|struct|interface|record|enum) (?:[A-Z_]+ )?NAME(?= ?(?:[{:<(]|ext|imp|\r?$))"
)
_SCRIPT = (
    r"\b(?:function\*?|class|const|let|var)[ \t]+NAME(?![\w$])"
    r"|^[ \t]*(?:[a-z]+ ){0,4}(?=[^ (<.\n]++[(<])NAME"
    r"(?=[(<][^\n]{0,200}\{\r?$|\(\r?$|\([^\n]{0,200}\): )."
    r"|^[ \t]*(?:[a-z]+ ){0,3}(?:[\w.]{1,60}\.)?"
    r"(?=[^ :\n]++ ?[:=] (?:async|function|[(<]))NAME ?[:=]"
)


@dataclass(frozen=True)
class Grammar:
    languages: tuple[str, ...]  # those whose files can call each other
    functions: str  # node kinds, separated by spaces
    classes: str = ""
    definition: str = _AFTER_KEYWORD
    # How a function outside any class reaches another file.
    reach: Literal["import", "folder", "global"] = "global"
    implicit_self: bool = True  # a method can be called by its bare name
    overloads: bool = False
    type_first: bool = False  # `Type name`, not `name: Type`
    comments: tuple[str, ...] = ("//", "/*", "* ", "*/")

    @property
    def globs(self) -> list[str]:
        hosts = components.SUFFIXES if "typescript" in self.languages else ()
        own = (suffix for name in self.languages for suffix in EXTENSIONS[name])
        return [f"*{suffix}" for suffix in (*own, *hosts)]


_JS = (
    "function_declaration generator_function_declaration method_definition arrow_function "
    "function_expression generator_function"
)
_TS = f"{_JS} method_signature abstract_method_signature function_signature"
_TS_CLASSES = "class_declaration abstract_class_declaration interface_declaration"
_JVM = ("java", "kotlin", "scala")


def _script(functions: str, classes: str) -> Grammar:
    languages = ("javascript", "typescript", "tsx")
    return Grammar(languages, functions, classes, _SCRIPT, "import", implicit_self=False)


def _typed(languages: tuple[str, ...], functions: str, classes: str, overloads: bool) -> Grammar:
    return Grammar(languages, functions, classes, _AFTER_TYPE, overloads=overloads, type_first=True)


_C = "function_declarator preproc_function_def"
GRAMMARS = {
    "python": Grammar(
        ("python",),
        "function_definition",
        "class_definition",
        reach="import",
        implicit_self=False,
        comments=("#",),
    ),
    "go": Grammar(
        ("go",),
        "function_declaration method_declaration method_elem",
        "type_spec",
        reach="folder",
        implicit_self=False,
    ),
    "java": _typed(
        _JVM,
        "method_declaration constructor_declaration",
        "class_declaration interface_declaration enum_declaration record_declaration",
        overloads=True,
    ),
    "javascript": _script(_JS, "class_declaration"),
    "typescript": _script(_TS, _TS_CLASSES),
    "tsx": _script(_TS, _TS_CLASSES),
    "c": _typed(("c", "cpp"), _C, "", overloads=False),
    "cpp": _typed(("c", "cpp"), _C, "class_specifier struct_specifier", overloads=True),
    "csharp": _typed(
        ("csharp",),
        "method_declaration constructor_declaration",
        "class_declaration interface_declaration struct_declaration record_declaration",
        overloads=True,
    ),
    "dart": _typed(
        ("dart",), "method_declaration function_declaration", "class_declaration", overloads=False
    ),
    "rust": Grammar(
        ("rust",), "function_item function_signature_item", "impl_item trait_item struct_item"
    ),
    "kotlin": Grammar(_JVM, "function_declaration", "class_declaration object_declaration"),
    "scala": Grammar(
        _JVM, "function_definition", "class_definition object_definition trait_definition"
    ),
    "swift": Grammar(("swift",), "function_declaration", "class_declaration"),
    "php": Grammar(
        ("php",),
        "function_definition method_declaration",
        "class_declaration trait_declaration interface_declaration",
        implicit_self=False,
    ),
    "ruby": Grammar(("ruby",), "method singleton_method", "class module", comments=("#",)),
    "bash": Grammar(
        ("bash",),
        "function_definition",
        definition=r"^(?:function NAME(?!\w)|NAME ?\()",
        comments=("#",),
    ),
    "lua": Grammar(("lua",), "function_declaration", comments=("--",)),
}
