"""Answers to what the model asks to see, from the change's head."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from cr_core.secrets import REDACTED, redact
from cr_job.context import flow
from cr_job.context.declarations import declared_block, defines
from cr_job.context.definitions import WORD
from cr_job.context.excerpts import Excerpts
from cr_job.context.graph import distance
from cr_job.context.source_file import SourceFile, SourceFiles
from cr_job.context.text_search import Occurrence, read_through, search_checkout
from cr_job.domain.review import Snippet
from cr_job.domain.review_state import Need
from cr_job.text.path_kinds import is_test, machine_made, risk

MOST_NEEDS = 6  # in one answer
MOST_MATCHES_RANKED = 3000
MOST_MATCHES_SHOWN = 8
MOST_PATHS_NAMED = 6
MOST_FILES_OF_A_SECRET = 20  # a text that more files hold is a common one
FEW_USES = 2  # up to so many are shown with their whole function
LINES_AROUND_USE = 2
SHORTEST_SEARCH = 3  # bytes, since most Chinese words have two characters; a path lifts the limit


class LookUp(NamedTuple):
    need: Need
    remark: str  # what the search found, in words
    snippets: list[Snippet]

    @property
    def heading(self) -> str:
        text, part = _text_of(self.need), _part_of(self.need)
        return f"Search for `{text}`{f' in {part}' if part else ''}: {self.remark}"


class LookUps:
    """Use it from one thread at a time. Its methods raise GitError if a search fails."""

    def __init__(
        self, head: SourceFiles, changed: Sequence[str], is_hidden: Callable[[str], bool]
    ) -> None:
        self._head, self._changed, self._is_hidden = head, changed, is_hidden
        self._searches: dict[tuple[str, str], list[Occurrence]] = {}
        self._is_partial = False  # there is no checkout, so only known paths can be read

    def answer(
        self, needs: Sequence[Need], shown: Iterable[tuple[str, int]], tokens: int
    ) -> list[LookUp]:
        """`shown` are the lines that the model has. Each need gets what earlier ones left."""
        needs, seen, answers = list(dict.fromkeys(needs))[:MOST_NEEDS], set(shown), []
        for done, need in enumerate(needs):
            share = tokens // (len(needs) - done)
            out = Excerpts(share, seen)
            answers.append(LookUp(need, self._gather(need, out), out.snippets()))
            seen |= {(one.file, line) for one in answers[-1].snippets for line in one.numbers}
            tokens -= share - out.left
        return answers

    def matches(self, need: Need) -> list[tuple[str, str]]:
        """The files and lines that hold the text, for telling later whether they have changed."""
        return [(one.path, one.text) for one in self._search(_text_of(need), _part_of(need))]

    def _gather(self, need: Need, out: Excerpts) -> str:
        text, part = _text_of(need), _part_of(need)
        if not text or text == part or part.endswith(f"/{text}"):
            return self._gather_file(part, out) or f"No file's path holds this{self._caveat()}."
        if len(text.encode(errors="replace")) < SHORTEST_SEARCH and not part:
            return "Too short to search for without a path."
        tries = [(text, part, ""), (text, "", "Not under that path. ")]
        words = WORD.findall(text)
        if 0 < len(words) <= 3 and words[-1] != text and words[-1] not in flow.KEYWORDS:
            # Such as `Cart.total` or `def total(`, which the code spells another way.
            tries.insert(1, (words[-1], part, f"Not this exact text. For `{words[-1]}`: "))
        for wanted, where, preface in tries:
            if found := self._search(wanted, where):
                return preface + self._gather_matches(wanted, found, out)
            if (
                wanted == text
                and re.fullmatch(r"\S+\.\w+", text)
                and (remark := self._gather_file(text, out))
            ):
                return remark
        return f"Not found{self._caveat()}."

    def _caveat(self) -> str:
        if self._is_partial:
            return ", but only the changed files and exact paths could be searched"
        return ", apart from any secret or excluded files"

    def _gather_file(self, part: str, out: Excerpts) -> str:
        paths = list(dict.fromkeys(one.path for one in self._search("", part))) if part else []
        paths.sort(key=lambda path: (not path.endswith(part), len(path)))
        if (
            paths
            and (source := self._head.get(paths[0]))
            and (paths[0].endswith(part) or not paths[1:])
        ):
            out.take_start(0, "", source, range(1, source.length + 1), out.left)
            return f"{source.path} has {source.length} lines."
        return f"Files: {_listed(paths, 4 * MOST_PATHS_NAMED)}." if paths else ""

    def _gather_matches(self, text: str, found: Sequence[Occurrence], out: Excerpts) -> str:
        readable = [one for one in found if self._head.readable(one.path)]
        definitions = {one for one in readable[:MOST_MATCHES_RANKED] if _is_definition(one, text)}
        best = self._ranked(readable[:MOST_MATCHES_RANKED], definitions, out)[:MOST_MATCHES_SHOWN]
        self._head.preload(one.path for one in best)
        for rank, one in enumerate(best):
            source = self._head.get(one.path)
            if not source:
                continue
            most = out.left if len(best) == 1 else out.left * 2 // 3
            function = source.function_at(one.line)
            if one in definitions and (not function or one.line in function.header_lines):
                lines = (
                    flow.code_of(source, function) if function else declared_block(source, one.line)
                )
                out.take_start(rank, "", source, lines, most)
            elif not (
                function
                and len(best) <= FEW_USES
                and out.take(rank, "", source, flow.code_of(source, function), most)
            ):
                margin = LINES_AROUND_USE * (4 if len(best) <= FEW_USES else 1)
                near = range(max(1, one.line - margin), one.line + margin + 1)
                if not out.take(rank, "", source, near, most):
                    out.take(rank, "", source, [one.line])
        unshown = Counter(one.path for one in found if not out.shows(one.path, one.line))
        if not unshown:
            return "Every match is shown."
        places = [f"{path} ({count})" for path, count in unshown.most_common()]
        return f"Matches not shown: {_listed(places, MOST_PATHS_NAMED)}."

    def _ranked(
        self, found: Sequence[Occurrence], definitions: set[Occurrence], out: Excerpts
    ) -> list[Occurrence]:
        """Definitions first; then each file's first unseen use, code before tests and prose."""
        turns: Counter[tuple[str, bool]] = Counter()
        nearness = {
            path: min(distance(path, own) for own in self._changed[:50])
            for path in {one.path for one in found}
        }
        keys = {}
        for one in found:
            is_use = one not in definitions
            is_dull = out.shows(one.path, one.line) or bool(
                re.match(r"\s*(?:import|from|use) ", one.text)
            )
            turns[one.path, is_dull] += is_use
            turn = turns[one.path, is_dull] if is_use else 0
            keys[one] = (
                is_use and is_dull,
                not risk(one.path),
                turn,
                is_test(one.path),
                nearness[one.path],
            )
        return sorted(found, key=keys.__getitem__)

    def _search(self, text: str, part: str) -> list[Occurrence]:
        """With no text, one entry for each file. Lock files and the like are named, never shown."""
        if (text, part) not in self._searches:
            found = [one for one in self._grep(text, part) if self._may_be_named(one.path)]
            # A match inside a blanked secret would confirm a guess at it.
            if text and len(paths := {one.path for one in found}) <= MOST_FILES_OF_A_SECRET:
                self._head.preload(paths)
                found = [one for one in found if not self._is_blanked(one, text)]
            self._searches[text, part] = found
        return self._searches[text, part]

    def _may_be_named(self, path: str) -> bool:
        return self._head.readable(path) or bool(machine_made(path) and not self._is_hidden(path))

    def _is_blanked(self, found: Occurrence, text: str) -> bool:
        source = self._head.get(found.path)
        safe = source.without_secrets([found.line]) if source else redact(found.text, found.path)
        return REDACTED in safe and text not in safe

    def _grep(self, text: str, part: str) -> list[Occurrence]:
        found = search_checkout(self._head, text, part)
        if found is not None:
            return found
        self._is_partial = True
        return read_through(self._head, [*(p for p in self._changed if part in p), part], text)


def _text_of(need: Need) -> str:
    """git matches one line at a time."""
    return max(need.text.replace("\0", "").strip("` \n").split("\n"), key=len).strip()[:200]


def _part_of(need: Need) -> str:
    return (need.path or "").replace("\0", "").strip("` \n").removeprefix("./").lstrip("/")[:300]


def _is_definition(found: Occurrence, text: str) -> bool:
    name = WORD.findall(text)[-1:] or [text]
    return defines(SourceFile(found.path, found.text), 1, name[0])


def _listed(items: Sequence[str], most: int) -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
