"""The code around a change, for the prompts that find faults and that verify them."""

from collections.abc import Callable, Collection, Sequence, Set
from functools import cache, cached_property

from cr_core.git.diff import FileDiff
from cr_job.context.declarations import DECLARATION
from cr_job.context.evidence import Evidence
from cr_job.context.graph import Graph
from cr_job.context.keys import KeyIndex
from cr_job.context.lookups import LookUps
from cr_job.context.mappers import Mappers
from cr_job.context.remarks import remark_on
from cr_job.context.search import NameIndex, can_search
from cr_job.context.source_file import SourceFiles
from cr_job.context.units import Surroundings, UnitContext
from cr_job.domain.change import Change
from cr_job.domain.review import Finding, Snippet
from cr_job.text.syntax import language_of


class Tracer:
    """Use it from one thread at a time. Its methods raise GitError if a search fails."""

    def __init__(
        self,
        change: Change,
        readable: Callable[[str], bool],
        is_hidden: Callable[[str], bool],
        secret_values: Collection[str] = (),
    ) -> None:
        readable = cache(readable)
        self._files = {file.path: file for file in change.files}
        self._base = SourceFiles(change.base, change.files, "old", readable, secret_values)
        self._head = SourceFiles(change.head, change.files, "new", readable, secret_values)
        self._mappers = Mappers(self._head)
        self.look_ups = LookUps(self._head, list(self._files), is_hidden)

    @cached_property
    def can_search(self) -> bool:
        """Without a checkout, only the changed files themselves are traced."""
        return can_search(self._head.tree)

    def context(
        self, units: Sequence[Sequence[FileDiff]], in_place_tokens: int, related_tokens: int
    ) -> list[Surroundings]:
        """For each unit, code that its diff does not show."""
        files = [file for unit in units for file in unit]
        self._head.preload(file.path for file in files)
        altered = (file.old_path for file in files if file.status != "added")
        self._base.preload(filter(language_of, altered))
        plans = [UnitContext(unit, self._base, self._head, self._mappers) for unit in units]
        graph = self._graph(plans)
        index = NameIndex(DECLARATION) if self.can_search else None
        if index:
            for names in (names for plan in plans for names in plan.names.values()):
                names.ask(index)
            index.search(self._head)
        added = {
            path: {line.new for line in file.signed("+")} for path, file in self._files.items()
        }
        return [plan.gather(graph, index, added, in_place_tokens, related_tokens) for plan in plans]

    def trace(self, findings: Sequence[Finding], tokens: int) -> list[list[Snippet]]:
        """For each finding, at most `tokens` of evidence, whatever the other findings are."""
        self._head.preload(finding.file for finding in findings)
        plans = [self._evidence(finding) for finding in findings]
        traceable = [plan for plan in plans if plan]
        graph = self._graph(traceable)
        keys = KeyIndex(self._head, {key for plan in traceable for key in plan.keys})
        return [plan.gather(graph, keys, tokens) if plan else [] for plan in plans]

    def new_remarks(self, places: Set[tuple[str, int]]) -> dict[tuple[str, int], str]:
        """The remark on each of these lines that the change adds, by file and line."""
        paths = {path for path, _ in places}.intersection(self._files)
        return {
            (path, line.new): remark_on(path, line, self._head.get(path))
            for path in paths
            for line in self._files[path].signed("+")
            if (path, line.new) in places
        }

    def _evidence(self, finding: Finding) -> Evidence | None:
        source, successor = self._head.get(finding.file), None
        if finding.side == "old":
            file = self._files.get(finding.file)
            source, successor = self._base.get(file.old_path) if file else None, source
        if source is None or not 0 < finding.line <= finding.end_line <= len(source.lines):
            return None
        lines = range(finding.line, finding.end_line + 1)
        return Evidence(source, lines, finding.side == "old", successor, self._mappers)

    def _graph(self, plans: Sequence[UnitContext | Evidence]) -> Graph:
        targets = [target for plan in plans for target in plan.targets]
        return Graph(self._head, targets, [call for plan in plans for call in plan.calls])
