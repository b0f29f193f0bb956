"""A merge request of the GitLab test server: its versions, positions and what people do to it.

mr = project.open_mr({"a.py": "x = 2\\n"}, title="Raise x", labels=["api"])
mr.collapsed.add("a.py")        # or too_large; mr.max_files = 2; mr.unprepared_reads = 2
mr.push({"a.py": "x = 3\\n"})    # with no files: take in commits made on the branch; by=a colleague
mr.comment(user, "…", "a.py", 3)  # without the line: on the file; without the path: on the MR
mr.update(draft=False); mr.retarget("release"); mr.merge(); mr.close(); mr.reopen()
mr.threads, mr.comments         # resolvable threads; plain notes
cli("cr-job", "review", cwd=mr.checkout(folder).path, env=gitlab.env | mr.ci_variables())
"""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tests.repos import Files, Repo
from tests.servers.gitlab_diffs import ChangedFile, changed_files
from tests.servers.gitlab_notes import Note, Thread, User
from tests.servers.loopback import Refusal

if TYPE_CHECKING:
    from tests.servers.gitlab import Project

_BAD_LINE = '400 Bad request - Note {:line_code=>["can\'t be blank", "must be a valid line code"]}'
TOUCH_SECONDS = 60


def seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()


@dataclass
class Version:
    id: int
    repo: Repo
    base: str
    start: str
    head: str
    created_at: str

    @cached_property
    def files(self) -> list[ChangedFile]:
        return changed_files(self.repo, self.base, self.head)

    @property
    def refs(self) -> dict[str, str]:
        return {"base_sha": self.base, "start_sha": self.start, "head_sha": self.head}

    def file(self, path: str) -> ChangedFile | None:
        return next((file for file in self.files if file.new_path == path), None)


@dataclass(eq=False, repr=False)
class MergeRequest:
    project: "Project"
    source_project: "Project"
    id: int
    iid: int
    author: User
    source: str
    target: str
    created_at: str
    title: str = "Change things"
    description: str = ""
    draft: bool = False
    labels: list[str] = field(default_factory=list)
    state: str = "opened"
    updated_at: str = ""
    merged_at: str | None = None
    merge_commit_sha: str | None = None
    unprepared_reads: int = 0  # so many reads of the MR still find `diff_refs` empty
    collapsed: set[str] = field(default_factory=set)
    too_large: set[str] = field(default_factory=set)
    max_files: int = 1000
    versions: list[Version] = field(default_factory=list)  # oldest first
    _threads: list[Thread] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"{self.project.url}/-/merge_requests/{self.iid}"

    @property
    def ref(self) -> str:
        return f"refs/merge-requests/{self.iid}/head"

    @property
    def head(self) -> str:
        return self.versions[-1].head

    @property
    def discussions(self) -> list[Thread]:
        return [thread for thread in self._threads if thread.notes]

    @property
    def threads(self) -> list[Thread]:
        return [thread for thread in self.discussions if not thread.individual]

    @property
    def comments(self) -> list[Note]:
        return [thread.first for thread in self.discussions if thread.individual]

    @property
    def notes(self) -> list[Note]:
        notes = (note for thread in self.discussions for note in thread.notes)
        return sorted(notes, key=lambda note: note.id)

    @property
    def pipelines(self) -> list:
        """Merge request pipelines come first, and then the newest."""
        heads, source = {version.head for version in self.versions}, self.source_project
        own = [
            one
            for one in {*self.project.pipelines, *source.pipelines}
            if one.mr is self
            or (not one.mr and (one.project, one.ref) == (source, self.source) and one.sha in heads)
        ]
        return sorted(own, key=lambda one: (one.source != "merge_request_event", -one.id))

    @property
    def head_pipeline(self):
        """It stays that of an older push until the newest has one."""
        current = (one for one in self.pipelines if self.head in (one.head, one.sha))
        return next(current, None) or next(iter(self.pipelines), None)

    def touch(self) -> str:
        """As a change to its own fields does."""
        self.updated_at = self.project.server.now()
        self.project.note_activity(self.updated_at)
        return self.updated_at

    def touch_throttled(self) -> str:
        """As a note or a push does: not within a minute of `updated_at`. Gives the time."""
        now = self.project.server.now()
        if not self.updated_at or seconds_between(self.updated_at, now) > TOUCH_SECONDS:
            self.updated_at = now
        self.project.note_activity(now)
        return now

    def update(self, by: User | None = None, action="update", **fields) -> None:
        """Unlike assigning to the fields, this moves `updated_at` and fires a hook."""
        changes = {name: (getattr(self, name), value) for name, value in fields.items()}
        vars(self).update(fields)
        self.touch()
        self.project.server.hooks.merge_request(self, by or self.author, action, changes)

    def close(self) -> None:
        self.update(action="close", state="closed")

    def reopen(self) -> None:
        self.update(action="reopen", state="opened")

    def comment(self, user, body, path=None, line=None, old_line=None, **options) -> Thread:
        """A thread on `line` of the new file or on the removed `old_line`, or else on the MR."""
        position = path and self.position(path, line, old_line)
        return self.start_thread(user, body, position, **options)

    def position(self, path, line=None, old_line=None) -> dict:
        version = self.versions[-1]
        file = version.file(path)
        if line and not file.accepts(None, line):
            candidates = range(1, line + len(file.lines) + 1)
            old_line = next(old for old in candidates if file.follow(old) == line)
        paths = {"old_path": file.old_path, "new_path": path}
        kind = "text" if line or old_line else "file"
        lines = {"old_line": old_line, "new_line": line}
        return version.refs | paths | lines | {"position_type": kind}

    def start_thread(self, user, body, position=None, individual=False, **options) -> Thread:
        """`options` are `internal` and `system`."""
        name = hashlib.sha1(b"%d" % self.project.server.next_id()).hexdigest()
        thread = Thread(name, self, individual)
        if position is not None:
            version = self._check(position)
            thread.position = {"old_line": None, "new_line": None, "line_range": None} | position
        with self.project.server.lock:  # its hook may be answered at once
            thread.reply(user, body, **options)
            self._threads.append(thread)
        if position and version is not self.versions[-1]:
            self._trace(thread, user)
        return thread

    def mention(self, references: list[tuple[str, str]], user: User) -> None:
        """Each other merge request that a note refers to gets one system note that says so."""
        for name, iid in references:
            for project in self.project.server.projects:
                if (name or self.project.path) in (project.path, project.url):
                    prefix = "" if project is self.project else self.project.path
                    body = f"mentioned in merge request {prefix}!{self.iid}"
                    for mr in project.mrs:
                        is_new = all(note.body != body for note in mr.notes)
                        if str(mr.iid) == iid and mr is not self and is_new:
                            mr.start_thread(user, body, individual=True, system=True)

    def push(self, files: Files | None = None, message="Change", by: User | None = None) -> str:
        repo, origin, server = self.project.repo, self.source_project.repo, self.project.server
        with server.lock:
            if files:
                origin.commit_to(self.source, files, message)
            if origin == repo:
                repo.git("update-ref", self.ref, f"refs/heads/{self.source}")
            else:
                repo.git("fetch", "--quiet", str(origin.path), f"+{self.source}:{self.ref}")
            head, start = repo.git("rev-parse", self.ref, f"refs/heads/{self.target}").split()
            base = repo.git("merge-base", start, head)
            old, now = self.head if self.versions else None, self.touch_throttled()
            self.versions.append(Version(server.next_id(), repo, base, start, head, now))
            for thread in self.threads:
                if thread.position and not thread.outdated:
                    self._trace(thread, by or self.author)
            if old and old != head:
                server.hooks.merge_request(self, by or self.author, "update", oldrev=old)
        return head

    def retarget(self, branch: str) -> None:
        changes, self.target = {"target_branch": (self.target, branch)}, branch
        self.push()
        self.touch()
        self.project.server.hooks.merge_request(self, self.author, "update", changes)

    def merge(self) -> None:
        repo, sha = self.project.repo, self._merge_commit()
        if repo.current_branch == self.target:
            repo.git("merge", "--quiet", "--ff-only", sha)
        else:
            repo.git("update-ref", f"refs/heads/{self.target}", sha)
        self.state, self.merge_commit_sha, self.merged_at = "merged", sha, self.touch()
        self.project.server.hooks.merge_request(self, self.author, "merge")

    def checkout(self, path: Path, depth=20, event="detached") -> Repo:
        """What a runner checks out: shallow, detached and without the target branch."""
        return self.project.repo.clone(path, depth, self.pipeline_ref(event))

    def ci_variables(self, event="detached", in_parent=False) -> dict[str, str]:
        """`event` may also be merged_result or merge_train. See `add_pipeline` for forks."""
        project, version, is_merged = self.project, self.versions[-1], event != "detached"
        own = {
            "IID": self.iid,
            "ID": self.id,
            "PROJECT_ID": project.id,
            "PROJECT_PATH": project.path,
            "PROJECT_URL": project.url,
            "SOURCE_PROJECT_ID": self.source_project.id,
            "EVENT_TYPE": event,
            "DIFF_ID": version.id,
            "DIFF_BASE_SHA": version.base,
            "REF_PATH": self.ref,
            "SOURCE_BRANCH_NAME": self.source,
            "TARGET_BRANCH_NAME": self.target,
            "SOURCE_BRANCH_SHA": version.head if is_merged else "",
            "TARGET_BRANCH_SHA": version.start if is_merged else "",
            "TITLE": self.title,
            "DESCRIPTION": self.description[:2700],
            "LABELS": ",".join(self.labels),
            "DRAFT": str(self.draft).lower(),
        }
        runs_in = project if in_parent else self.source_project
        return (
            runs_in.ci_variables(self, event=event, in_parent=in_parent)
            | {f"CI_MERGE_REQUEST_{name}": str(value) for name, value in own.items()}
            | {"CI_COMMIT_REF_NAME": self.source}
        )

    def size(self, version: Version) -> str:
        count = len(version.files)
        return f"{self.max_files}+" if count > self.max_files else str(count)

    def has_files(self, version: Version) -> bool:
        """Merging deletes the files of every version but the last."""
        return self.state != "merged" or version is self.versions[-1]

    def diffs(self, version: Version) -> list[dict]:
        files = version.files[: self.max_files] if self.has_files(version) else []
        diffs = [file.payload() for file in files]
        for diff in diffs:
            if diff["new_path"] in self.too_large or len(diff["diff"]) > 200 * 1024:
                diff |= {"diff": "", "too_large": True}
            elif diff["new_path"] in self.collapsed:
                diff |= {"diff": "", "collapsed": True}
            if not self.project.server.is_at_least(18, 4):
                del diff["collapsed"], diff["too_large"]
            if not self.project.server.is_at_least(16, 9):
                del diff["generated_file"]
        return diffs

    def payload(self) -> dict:
        """As in a list, which has neither `diff_refs` nor `changes_count`."""
        plain = "id iid title description state draft created_at updated_at merged_at"
        return {name: getattr(self, name) for name in plain.split()} | {
            "labels": list(self.labels),
            "project_id": self.project.id,
            "target_project_id": self.project.id,
            "source_project_id": self.source_project.id,
            "source_branch": self.source,
            "target_branch": self.target,
            "author": self.author.payload(),
            "sha": self.head,
            "merge_commit_sha": self.merge_commit_sha,
            "web_url": self.url,
            "references": {"short": f"!{self.iid}", "full": f"{self.project.path}!{self.iid}"},
            "user_notes_count": sum(not note.system for note in self.notes),
            "blocking_discussions_resolved": not self.project.threads_block_merging
            or all(thread.resolved for thread in self.threads),
        }

    def _merge_commit(self) -> str:
        repo = self.project.repo
        tree = repo.git("merge-tree", "--write-tree", self.target, self.head)
        parents = ("-p", self.target, "-p", self.head)
        return repo.git("commit-tree", tree, *parents, "-m", f"Merge branch '{self.source}'")

    def pipeline_ref(self, event: str) -> str:
        if event == "detached":
            return self.ref
        name = "train" if event == "merge_train" else "merge"
        repo, ref = self.project.repo, f"refs/merge-requests/{self.iid}/{name}"
        if (repo.find(f"{ref}^1"), repo.find(f"{ref}^2")) != (repo.sha(self.target), self.head):
            repo.git("update-ref", ref, self._merge_commit())
        return ref

    def _check(self, position: dict) -> Version:
        """The version that a valid position lies in."""
        if self.unprepared_reads:
            problem = '{:noteable=>["doesn\'t support new-style diff notes"]}'
            raise Refusal(400, f"400 Bad request - Note {problem}")
        for name in ("base_sha", "start_sha", "head_sha", "position_type"):
            if not position.get(name):
                raise Refusal(400, {"error": f"position[{name}] is missing"})
        old, new, kind = (position.get(key) for key in ("old_line", "new_line", "position_type"))
        if kind == "file" and not self.project.server.is_at_least(16, 4):
            raise Refusal(400, {"error": "position[position_type] does not have a valid value"})
        has_paths = position.get("old_path") and position.get("new_path")
        if not has_paths or kind != ("file" if old is None and new is None else "text"):
            raise Refusal(400, '400 Bad request - Note {:position=>["is incomplete"]}')
        version = next((v for v in self.versions[::-1] if _lies_in(position, v)), None)
        file = version and version.file(position["new_path"])
        if not file or file.old_path != position["old_path"]:
            raise Refusal(400, _BAD_LINE)
        if kind == "text" and not file.accepts(old, new):
            raise Refusal(400, _BAD_LINE)
        if old and new:
            content = version.repo.read(version.head, file.new_path)
            if new > content.removesuffix(b"\n").count(b"\n") + 1:
                raise Refusal(400, _BAD_LINE)
        if span := position.get("line_range"):
            start, end = (file.range_index(span.get(name) or {}) for name in ("start", "end"))
            if start is None or end is None or start > end:
                raise Refusal(400, '400 Bad request - Note {:position=>["has a bad line_range"]}')
        return version

    def _trace(self, thread: Thread, pusher: User) -> None:
        """Move the position to the newest version, or leave it behind as outdated."""
        position, version = thread.position, self.versions[-1]
        moved = position | version.refs
        is_kept, is_on_file = True, position["position_type"] == "file"
        for side, sha in (("old", "base_sha"), ("new", "head_sha")):
            line, path = position[f"{side}_line"], position[f"{side}_path"]
            if position[sha] == moved[sha] or (side == "old" and not line):
                continue
            for file in changed_files(version.repo, position[sha], moved[sha]):
                if file.old_path == path:
                    moved[f"{side}_path"] = file.new_path
                    moved[f"{side}_line"] = line and file.follow(line)
                    is_kept &= bool(moved[f"{side}_line"]) == bool(line) and not is_on_file
        file = version.file(moved["new_path"])
        if is_kept and file and (is_on_file or file.accepts(moved["old_line"], moved["new_line"])):
            thread.position = moved | {"old_path": file.old_path}
            return
        thread.outdated = True
        link = f"[version {len(self.versions)} of the diff]({self.url}/diffs?diff_id={version.id})"
        what = "file" if is_on_file else "line"
        if self.project.resolves_outdated_threads:
            thread.resolved_by = pusher
        thread.reply(pusher, f"changed this {what} in {link}", system=True)


def _lies_in(position: dict, version: Version) -> bool:
    return all(position[name] == sha for name, sha in version.refs.items())
