"""One question that turns the notes on files into the overview. It shows no code."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from posixpath import basename
from typing import NamedTuple

from cr_core.secrets import redact
from cr_job.domain.change import Change
from cr_job.domain.hunks import KeyedHunk
from cr_job.domain.review import Area, FileSummary, IssueCheck, Overview
from cr_job.domain.review_state import AreaNote, FileNote, OverviewState
from cr_job.engine.model.listing import path_list
from cr_job.engine.model.prompts import Prompts
from cr_job.engine.model.served_models import ServedModels
from cr_job.engine.overview.answers import AreaDescription, Walkthrough
from cr_job.engine.overview.areas import WALKTHROUGH_FILES, areas_of
from cr_job.engine.overview.issues import Request
from cr_job.engine.select.files import Selection
from cr_job.text.path_kinds import is_source, machine_made
from cr_job.text.short_paths import shared_folder
from cr_job.text.token_limits import within

NOTES_TOKENS = 3_000
MOST_NAMES = 2  # of the files that one note is about


class _Area(NamedTuple):
    paths: list[str]
    hunks: list[str]
    earlier: AreaNote | None  # if it has not changed since
    rows: list[str]  # what the prompt says of it

    @property
    def folder(self) -> str:
        return shared_folder(self.paths) or "/"


async def merged(
    models: ServedModels,
    prompts: Prompts,
    change: Change,
    selection: Selection,
    hunks: Sequence[KeyedHunk],
    requests: Sequence[Request],
    known: OverviewState,
) -> OverviewState:
    """`known` has a note on every hunk. Raises ModelError."""
    if not any(note.text for note in known.notes):
        return known
    notes_of = _notes_by_file(hunks, known.notes)
    areas = _areas(hunks, notes_of, known.areas, models.budget.share(NOTES_TOKENS))
    is_large = len(notes_of) >= WALKTHROUGH_FILES
    numbered = dict(enumerate(requests, 1)) if _is_all_seen(change, selection, known.notes) else {}
    done = {number for note in known.notes for number in note.requests}
    unmatched = {n: request.text for n, request in numbered.items() if n not in done}
    prompt = prompts.merge(areas, is_large, sorted(selection.skipped), unmatched)
    answer = await models.ask_in_passing(prompt, Walkthrough)

    said, walkthrough, kept = {one.n: one for one in answer.areas}, [], []
    for number, area in enumerate(areas if is_large else (), 1):
        new = said.get(number, AreaDescription(n=number))
        note = area.earlier or AreaNote(hunks=area.hunks, title=new.title, text=new.does)
        files = [_file_summary(path, notes_of[path]) for path in area.paths]
        walkthrough.append(Area(title=note.title, text=note.text, files=files))
        kept += [note] if note.text else []
    # Both must agree: no file was found to do it, and the last answer says that it is not done.
    checks = _issue_checks(numbered, done, unmatched.keys() & answer.not_done)
    overview = Overview(summary=answer.summary, areas=walkthrough, issues=checks)
    return known.model_copy(update={"areas": kept, "overview": overview})


def _issue_checks(
    requests: Mapping[int, Request], done: Set[int], not_done: Set[int]
) -> list[IssueCheck]:
    """Nothing is said of an issue about which the answers leave doubt."""
    checks = []
    for issue in dict.fromkeys(request.issue for request in requests.values()):
        own = {n: request.text for n, request in requests.items() if request.issue == issue}
        missing = [text for n, text in own.items() if n in not_done]
        if missing or own.keys() <= done:
            checks.append(IssueCheck(title=redact(issue.title), url=issue.url, not_done=missing))
    return checks


def _notes_by_file(
    hunks: Sequence[KeyedHunk], notes: Sequence[FileNote]
) -> dict[str, list[FileNote]]:
    """Largest edits first. A file with only a repeated edit shares the note of its first place."""
    by_key = {keyed.key: keyed for keyed in hunks}
    notes = sorted(notes, key=lambda note: note.hunks)  # they come in the order of the answers
    notes.sort(key=lambda note: -sum(len(by_key[key].hunk.lines) for key in note.hunks))
    with_own_note = {by_key[note.hunks[0]].file.path for note in notes}
    notes_of: dict[str, list[FileNote]] = defaultdict(list)
    for note in notes:
        own, *sharing = dict.fromkeys(by_key[key].file.path for key in note.hunks)
        for path in (own, *(path for path in sharing if path not in with_own_note)):
            notes_of[path].append(note)
    return notes_of


def _file_summary(path: str, notes: Sequence[FileNote]) -> FileSummary:
    main = next((note for note in notes if not note.is_routine), notes[0])
    return FileSummary(path=path, text=main.text, is_routine=main.is_routine)


def _areas(
    hunks: Sequence[KeyedHunk],
    notes_of: Mapping[str, Sequence[FileNote]],
    described: Sequence[AreaNote],
    tokens: int,
) -> list[_Area]:
    """Half of `tokens` is shared out equally, and half by the number of files."""
    groups, areas = areas_of(list(notes_of)), []
    for paths in groups:
        members = set(paths)
        keys = sorted(keyed.key for keyed in hunks if keyed.file.path in members)
        earlier = next((one for one in described if one.hunks == keys), None)
        names_of: dict[str, list[str]] = defaultdict(list)  # by a note's text
        for path in filter(members.__contains__, notes_of):
            for note in (note for note in notes_of[path] if note.text):
                names_of[note.text].append(basename(path))
        rows = [f"{path_list(names, MOST_NAMES)}: {text}" for text, names in names_of.items()]
        share = tokens // 2 // len(groups) + tokens // 2 * len(paths) // len(notes_of)
        rows = [earlier.text] if earlier else within(share, rows)
        areas.append(_Area(paths, keys, earlier, rows))
    return areas


def _is_all_seen(change: Change, selection: Selection, notes: Sequence[FileNote]) -> bool:
    """Only then can it be said that the change does not do something."""
    hidden = (
        file
        for file in selection.everything
        if file.path in selection.skipped and (file.hunks or file.withheld)
    )
    hides_code = any(is_source(file.path) and not machine_made(file.path) for file in hidden)
    is_read = not (selection.failed or change.missing or hides_code)
    return is_read and all(note.text for note in notes)
