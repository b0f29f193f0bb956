"""How surely a use of a name means one definition, and not a namesake."""

import posixpath
import re
from collections.abc import Set
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from cr_job.context.definitions import WORD, Definition
from cr_job.context.grammar import GRAMMARS, Grammar
from cr_job.context.imports import module_of
from cr_job.context.references import Reference
from cr_job.context.source_file import SourceFile
from cr_job.text.components import is_component
from cr_job.text.path_kinds import is_test
from cr_job.text.syntax import EXTENSIONS

_SELF = {"self", "this", "cls", "super", "Self", "base", "parent", "static"}
_THIS_ALIASES = {"that", "self", "vm", "_this"}
_BUILT_IN_TYPES = {"String", "StringBuilder", "Object", "List", "Map", "Set", "Array", "Math"}
# Standard libraries use these too, so the name alone says nothing.
_EVERYDAY = re.compile(
    r"(?i)(?:get|set|add|put|pop|push|remove|delete|clear|append|extend|insert|update|copy|clone"
    r"|keys|values?|items|size|len|length|count|index|find|filter|map|reduce|sort|join|split|strip"
    r"|trim|format|replace|match|test|read|write|open|close|flush|send|next|run|start|stop|wait"
    r"|call|apply|bind|then|has|contains|equals|compare|encode|decode|parse|loads?|dumps?|error"
    r"|info|debug|warn|log|string|name|type|data|begin|end|empty|reset|lock|unlock|of|build|exec"
    r"|is_?empty|to_?string|hash_?code|for_?each|get_?(?:name|value|key|type|class|message)"
    r"|value_?of|add_?all|starts_?with|ends_?with|index_?of|iterator|stream|slice|resolve|done"
    r"|char_?at|sub_?string|json|text|format_?map|set_?default|contains_?key|compare_?to|accept)"
)
_TYPE_AFTER = re.compile(
    r"""[?!]?: +["'&]?((?:[\w.]+\[)?[\w.]*[A-Z][\w.]*)"""
    r"|\s*:?= *(?:new +|&)?(?:\w+\.)*(?:[nN]ew(?=[A-Z]))?([A-Z]\w*)(?:[({<]|\.new|::new)"
)
_GO_TYPE_AFTER = re.compile(r" +(?:\[\])?\*?((?:\w+\.)?\w+)(?:[,)\r\n\[]| +[`=/])")
_TYPE_BEFORE = re.compile(r"(?:\b([A-Z]\w*)(?:<[^;()]*>|\[\])?|_ptr<([\w:]+)>)[ *&?]+\Z")
_DECLARES = re.compile(r" *[=;,):({]")


class Certainty(IntEnum):
    NO = 0
    POSSIBLE = 1  # by its name, which nothing else here has
    LIKELY = 2
    SURE = 3


@dataclass(frozen=True)
class Symbol:
    source: SourceFile
    definition: Definition

    @property
    def name(self) -> str:
        return self.definition.called_as

    @property
    def grammar(self) -> Grammar:
        return GRAMMARS[self.source.language]

    @cached_property
    def module(self) -> str:
        path = self.source.path
        return posixpath.dirname(path) if self.grammar.reach == "folder" else module_of(path)

    @cached_property
    def anchor(self) -> str:
        """A word that a file which uses it is likely to hold."""
        if self.definition.is_method and not self.is_component_option:
            return self.definition.owner
        is_packaged = self.grammar.reach == "folder"
        package = is_packaged and re.search(r"^package (\w+)\s", self.source.text, re.M)
        return package[1] if package else stem(self.module)

    @property
    def is_component_option(self) -> bool:
        """Vue makes the functions under `methods` and `computed` members of the component."""
        return self.definition.owner in ("methods", "computed")

    @property
    def anchors(self) -> set[str]:
        """With the interfaces that a caller may know it by, where types are declared."""
        return {self.anchor} | (self.definition.supertypes if self.grammar.type_first else set())

    @property
    def needs_anchor(self) -> bool:
        return self.definition.is_method and bool(_EVERYDAY.fullmatch(self.name))

    @cached_property
    def is_private(self) -> bool:
        """Whether no other file can call it."""
        modifiers = WORD.findall(self.definition.header.partition("(")[0])
        if self.source.path.endswith((".c", ".cc", ".cpp", ".cxx")) and not self.definition.owner:
            return "static" in modifiers or self.definition.node.kind() == "preproc_function_def"
        return "private" in modifiers or self.definition.is_nested


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def match(use: Reference, target: Symbol, definers: Set[str]) -> Certainty:
    """`definers` are the files that seem to define something of this name."""
    here, there = use.source.path, target.source.path
    if here != there and (target.is_private or (is_test(there) and not is_test(here))):
        return Certainty.NO
    if here != there and here in definers and _means_its_own(use):
        return Certainty.NO
    is_alone = len(definers) <= 2 and all(stem(path) == stem(there) for path in definers)
    if target.is_component_option:
        return _match_component_member(use, target)
    if here != there and is_component(there) and use.receiver not in ("", *use.source.imports):
        return _match_component_member(use, target)
    if target.definition.is_method:
        return _match_method(use, target, is_alone)
    if here == there:
        return Certainty.NO if use.receiver not in ("", target.definition.owner) else Certainty.SURE
    if target.grammar.reach == "import":
        return _match_import(use, target, is_alone)
    if target.grammar.reach == "folder":
        return _match_package(use, target)
    return _match_global(use, target, is_alone)


def _match_component_member(use: Reference, target: Symbol) -> Certainty:
    """Another file has it from a mixin, or through a reference to the component."""
    is_own = use.receiver == "this" or (use.is_in_template and not use.receiver)
    if use.source.path == target.source.path:
        is_aliased = use.receiver in _THIS_ALIASES
        return Certainty.SURE if is_own else Certainty.LIKELY if is_aliased else Certainty.NO
    if not any(origin.names(target.module) for origin in use.source.imports.values()):
        return Certainty.NO
    if is_own:
        return Certainty.NO if use.source.called(use.name) else Certainty.LIKELY
    is_telling = not _EVERYDAY.fullmatch(use.name) or use.is_on_ref
    return Certainty.LIKELY if use.receiver and is_telling else Certainty.NO


def _means_its_own(use: Reference) -> bool:
    if use.receiver not in ("", "self", "this"):
        return False
    grammar = GRAMMARS[use.source.language]
    return any(
        one.called_as == use.name
        and one.body
        and (grammar.implicit_self or one.is_method == bool(use.receiver))
        for one in use.source.called(use.name)
    )


def _match_import(use: Reference, target: Symbol, is_alone: bool) -> Certainty:
    imports = use.source.imports
    if origin := imports.get(use.receiver or use.name):
        if origin.names(target.module):
            return Certainty.SURE
        if origin.may_export(target.module):
            return Certainty.LIKELY if is_alone else Certainty.POSSIBLE
        package = origin.module.partition("/")[0]
        is_ours = origin.is_relative or package in target.module.split("/")
        return Certainty(is_alone and is_ours and not _EVERYDAY.fullmatch(use.name))
    if use.receiver:
        return Certainty.NO
    wildcards = [one for key, one in imports.items() if key.startswith("*")]
    if any(one.names(target.module) or one.may_export(target.module) for one in wildcards):
        return Certainty.LIKELY
    if is_component(use.source.path) and not is_component(target.source.path):
        # Nuxt and unplugin-auto-import supply the imports of a component.
        is_telling = not (_EVERYDAY.fullmatch(use.name) or use.name.islower())
        return Certainty(is_alone and is_telling and target.source.mentions("export"))
    is_plain_script = use.source.path.endswith(EXTENSIONS["javascript"]) and not imports
    return Certainty(is_plain_script and is_alone and not target.source.mentions("export"))


def _match_package(use: Reference, target: Symbol) -> Certainty:
    if not use.receiver and posixpath.dirname(use.source.path) == target.module:
        return Certainty.SURE
    for key, origin in use.source.imports.items():
        if key == use.receiver or (key.startswith("*") and not use.receiver):
            if target.module and f"/{origin.module}".endswith(f"/{target.module}"):
                return Certainty.SURE
            # The package at the root has no folder to be known by.
            if not target.module and "/" in origin.module and target.anchor in origin.module:
                return Certainty.LIKELY
    return Certainty.NO


def _match_global(use: Reference, target: Symbol, is_alone: bool) -> Certainty:
    if use.access not in ("", "::") and use.receiver != target.anchor:
        return Certainty.NO
    if use.receiver == "std":
        return Certainty.NO
    if origin := use.source.imports.get(use.name):
        package = posixpath.dirname(target.module)
        return (
            Certainty.SURE if origin.names(target.module) or origin.names(package) else Certainty.NO
        )
    if is_alone:
        return Certainty.LIKELY
    is_beside = posixpath.dirname(use.source.path) == posixpath.dirname(target.source.path)
    return (
        Certainty.LIKELY if is_beside or use.source.mentions(target.anchor) else Certainty.POSSIBLE
    )


def _match_method(use: Reference, target: Symbol, is_alone: bool) -> Certainty:
    source, receiver, owner = use.source, use.receiver, target.definition.owner
    is_telling = not _EVERYDAY.fullmatch(use.name)
    if not receiver and not GRAMMARS[source.language].implicit_self:
        return Certainty.NO
    if not receiver or receiver in _SELF:
        return _match_own_method(use, target, is_alone and is_telling)
    is_class = receiver[0].isupper() and not receiver.isupper() and source.language != "go"
    types = {receiver} if is_class or receiver == owner else _types_of(use)
    if owner in types:
        origin = source.imports.get(owner)
        is_ours = not origin or origin.names(target.module) or origin.may_export(target.module)
        return Certainty.SURE if is_ours else Certainty(is_alone and is_telling)
    if types & target.definition.supertypes:
        return Certainty.LIKELY
    if types:  # perhaps a subclass
        return Certainty(is_alone and is_telling and not types <= _BUILT_IN_TYPES)
    origin = None if use.is_on_member else source.imports.get(receiver)
    if origin:  # a module, or an object made elsewhere
        if origin.names(target.module):
            return Certainty.LIKELY
        return Certainty(is_alone and is_telling and bool(origin.name))
    plain = receiver.lower().replace("_", "").removeprefix("get")
    if len(plain) > 2 and (owner.lower().endswith(plain) or plain.endswith(owner.lower())):
        return Certainty.LIKELY if is_telling or source.mentions(owner) else Certainty.POSSIBLE
    return Certainty(is_telling and (is_alone or source.mentions(owner)))


def _match_own_method(use: Reference, target: Symbol, is_unmistakable: bool) -> Certainty:
    source, owner = use.source, target.definition.owner
    if source.mentions(owner):
        origin = source.imports.get(use.name) or source.imports.get(f"*{owner}")
        if origin and stem(origin.module) == owner:
            return Certainty.SURE
        caller = source.function_at(use.line)
        while caller:
            if owner in caller.supertypes:
                return Certainty.SURE if caller.owner == owner else Certainty.LIKELY
            caller = caller.parent
    return Certainty(is_unmistakable and use.name not in source.imports)


def _types_of(use: Reference) -> set[str]:
    """The words in the receiver's type, by its nearest declaration above, else its first."""
    declared = _declarations(use.source, use.receiver)
    above = [words for offset, words in declared if offset < use.offset]
    return above[-1] if above else declared[0][1] if declared else set()


@lru_cache(maxsize=1024)
def _declarations(source: SourceFile, name: str) -> list[tuple[int, set[str]]]:
    text, found = source.text, []
    for offset in source.occurrences(name):
        end = offset + len(name)
        typed = _TYPE_AFTER.match(text, end)
        if source.language == "go":
            typed = typed or _GO_TYPE_AFTER.match(text, end)
        elif GRAMMARS[source.language].type_first and _DECLARES.match(text, end):
            typed = typed or _TYPE_BEFORE.search(text[max(0, offset - 80) : offset])
        if typed:
            found.append((offset, set(WORD.findall(" ".join(filter(None, typed.groups()))))))
    return found
