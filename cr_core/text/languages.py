"""The languages that files are recognised as, by their suffix or by a name that a person typed."""

from typing import NamedTuple


class Language(NamedTuple):
    suffixes: str
    # Knowledge from one file applies to all files of its family. Indexes store these names.
    family: str | None = None
    nickname: str = ""
    has_parser: bool = True  # in ast-grep, which panics on a language that it lacks


LANGUAGES = {
    "python": Language("py pyi", "python"),
    "java": Language("java", "java"),
    "go": Language("go", "go", "golang"),
    "javascript": Language("js jsx mjs cjs", "javascript"),
    "typescript": Language("ts mts cts", "javascript"),
    "tsx": Language("tsx", "javascript"),
    "c": Language("c", "c"),
    "cpp": Language("cc cpp cxx h hh hpp hxx", "c", "c++"),
    "csharp": Language("cs", "csharp", "c#"),
    "rust": Language("rs", "rust"),
    "kotlin": Language("kt kts", "kotlin"),
    "swift": Language("swift"),
    "scala": Language("scala"),
    "php": Language("php"),
    "ruby": Language("rb", "ruby"),
    "bash": Language("sh bash", "shell", "shell"),
    "lua": Language("lua"),
    "dart": Language("dart"),
    "vue": Language("vue", "javascript", has_parser=False),
    "svelte": Language("svelte", "javascript", has_parser=False),
    "jupyter": Language("ipynb", "python", has_parser=False),
    "zsh": Language("zsh", "shell", has_parser=False),
    "yaml": Language("yml yaml", "yaml", has_parser=False),
    "markdown": Language("md markdown", "markdown", has_parser=False),
}
# From a language's name, its nickname or one of its suffixes, to its name.
LANGUAGE_NAMED = {
    word: name
    for name, language in LANGUAGES.items()
    for word in f"{name} {language.nickname} {language.suffixes}".split()
}
