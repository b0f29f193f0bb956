"""A project's merged merge requests with their discussions, read in batches through GraphQL.

The queries must suit GitLab 15.4 and later. A query may have a complexity of 250.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import quote

from cr_core.comments.thread import Thread, User
from cr_core.errors import GitLabError, UsageError
from cr_core.files.encoding import as_text
from cr_core.gitlab.client import GitLab, project_route
from cr_core.gitlab.discussions import (
    Json,
    graphql_thread,
    id_number,
    nodes,
    read_user,
    with_reactions,
)
from cr_core.gitlab.missing import no_such_group, no_such_project
from cr_core.knowledge.store.milvus import batches

log = logging.getLogger(__name__)

PAGE_SIZE = 25
FILES_PER_QUERY = 20
_MergeRequest = TypeVar("_MergeRequest")

_DISCUSSIONS = """
fragment Discussions on DiscussionConnection {
  pageInfo { hasNextPage endCursor }
  nodes { ...DiscussionFields }
}"""
_NEWER_FIELDS = """
fragment VersionedFields on Note {
  internal
  awardEmoji(first: 100) { nodes { name user { id username bot } } }
}"""
# For a GitLab whose notes have no `awardEmoji`. Its reactions are read through REST.
_OLDER_FIELDS = "fragment VersionedFields on Note { internal: confidential }"


class Selection(NamedTuple):
    """The fields to read, as fragments."""

    of_merge_request: str
    of_discussion: str


EVERYTHING = Selection(
    """
fragment MergeRequestFields on MergeRequest {
  iid title webUrl updatedAt mergedAt diffHeadSha
  author { id username bot }
  diffStats { path }
}""",
    """
fragment DiscussionFields on Discussion { notes(first: 100) { nodes {
  ...VersionedFields
  id body system createdAt resolved resolvedAt
  author { id username bot }
  resolvedBy { id username bot }
  position { oldPath newPath oldLine newLine diffRefs { baseSha headSha } }
} } }""",
)
REACTIONS = Selection(
    "fragment MergeRequestFields on MergeRequest { iid updatedAt }",
    """
fragment DiscussionFields on Discussion { notes(first: 1) { nodes {
  ...VersionedFields
  id body system createdAt updatedAt
  author { id username bot }
} } }""",
)
_MERGE_REQUESTS = """
query($project: ID!, $since: Time, $iids: [String!], $size: Int, $after: String) {
  currentUser { username }
  project(fullPath: $project) {
    id
    mergeRequests(state: merged, updatedAfter: $since, iids: $iids, sort: UPDATED_ASC,
                  first: $size, after: $after) {
      count
      pageInfo { hasNextPage endCursor }
      nodes { ...MergeRequestFields discussions(first: 100) { ...Discussions } }
    }
  }
}"""
_MORE_DISCUSSIONS = """
query($project: ID!, $iid: String!, $after: String) {
  project(fullPath: $project) {
    mergeRequest(iid: $iid) { discussions(first: 100, after: $after) { ...Discussions } }
  }
}"""
_PROJECTS = """
query($group: ID!, $since: Time, $after: String) {
  group(fullPath: $group) {
    projects(includeSubgroups: true, first: 50, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        fullPath archived
        mergeRequests(state: merged, updatedAfter: $since, first: 1) { nodes { iid } }
      }
    }
  }
}"""


@dataclass(frozen=True)
class PastMergeRequest:
    iid: int
    title: str
    url: str
    updated_at: datetime
    merged_at: datetime
    head_sha: str  # empty if GitLab no longer has the diff
    author: User | None
    paths: tuple[str, ...]
    threads: list[Thread]
    is_whole: bool  # else GitLab failed to give some note, which must not pass for deleted


@dataclass(frozen=True)
class Page(Generic[_MergeRequest]):
    merge_requests: list[_MergeRequest]
    total: int  # on all pages
    is_last: bool
    token_user: str
    project_id: int
    has_reactions: bool


FileAt = tuple[str, str]  # a commit and a path


def merged_since(gitlab: GitLab, project: str, since: datetime) -> Iterator[Page[PastMergeRequest]]:
    """Those updated at or after `since`, least recently updated first."""
    return _read(gitlab, project, [{"since": since.isoformat()}])


def merged_among(
    gitlab: GitLab, project: str, iids: Iterable[int]
) -> Iterator[Page[PastMergeRequest]]:
    return _read(gitlab, project, [{"iids": part} for part in batches(map(str, iids), PAGE_SIZE)])


def _read(gitlab: GitLab, project: str, filters: list[Json]) -> Iterator[Page[PastMergeRequest]]:
    for page in query_pages(gitlab, project, EVERYTHING, PAGE_SIZE, filters):
        mrs = [
            _merge_request(gitlab, project, mr, page.has_reactions) for mr in page.merge_requests
        ]
        yield Page(
            mrs, page.total, page.is_last, page.token_user, page.project_id, has_reactions=True
        )


def query_pages(
    gitlab: GitLab, project: str, selection: Selection, size: int, filters: list[Json]
) -> Iterator[Page[Json]]:
    """The merged merge requests that each filter finds, each with all its discussions."""
    after, fields = None, _NEWER_FIELDS
    while filters:
        fragments = _DISCUSSIONS + selection.of_discussion + fields
        try:
            answer = gitlab.graphql(
                _MERGE_REQUESTS + selection.of_merge_request + fragments,
                can_shrink=size > 1,
                project=project,
                size=size,
                after=after,
                **filters[0],
            )
        except GitLabError as error:
            if fields == _NEWER_FIELDS and "awardEmoji" in str(error):
                fields = _OLDER_FIELDS
                continue
            if size == 1 or not _took_too_long(error):
                raise
            size = max(1, size // 5)
            log.info("GitLab ran out of time; asking for %d merge requests at once", size)
            continue
        found = (answer["project"] or {}).get("mergeRequests")
        if found is None:
            raise no_such_project(gitlab, project, "whose merge requests the token may read")
        for node in nodes(found):
            _add_later_discussions(gitlab, project, node, fragments)
        is_last, user = not found["pageInfo"]["hasNextPage"], answer["currentUser"]["username"]
        project_id = id_number(answer["project"]["id"])
        yield Page(nodes(found), found["count"], is_last, user, project_id, fields == _NEWER_FIELDS)
        filters, after = (
            (filters[1:], None) if is_last else (filters, found["pageInfo"]["endCursor"])
        )


def _took_too_long(error: GitLabError) -> bool:
    cause = str(error).lower()
    return "timeout" in cause or "timed out" in cause or (error.status or 0) >= 500


def _add_later_discussions(gitlab: GitLab, project: str, node: Json, fragments: str) -> None:
    page = node["discussions"]
    while page["pageInfo"]["hasNextPage"]:
        page = gitlab.graphql(
            _MORE_DISCUSSIONS + fragments,
            project=project,
            iid=node["iid"],
            after=page["pageInfo"]["endCursor"],
        )["project"]["mergeRequest"]["discussions"]
        node["discussions"]["nodes"] += page["nodes"]


def _merge_request(
    gitlab: GitLab, project: str, node: Json, has_reactions: bool
) -> PastMergeRequest:
    discussions = nodes(node["discussions"])
    threads = [thread for one in discussions if (thread := graphql_thread(one, node["webUrl"]))]
    notes = [note for one in discussions for note in one["notes"]["nodes"]]
    if not has_reactions:
        route = f"{project_route(project)}/merge_requests/{node['iid']}"
        threads = [with_reactions(gitlab, route, thread) for thread in threads]
    return PastMergeRequest(
        iid=int(node["iid"]),
        title=node["title"],
        url=node["webUrl"],
        updated_at=datetime.fromisoformat(node["updatedAt"]),
        merged_at=datetime.fromisoformat(node["mergedAt"] or node["updatedAt"]),
        head_sha=node["diffHeadSha"] or "",
        author=read_user(node["author"]) if node["author"] else None,
        paths=tuple(file["path"] for file in node["diffStats"] or []),
        threads=threads,
        is_whole=all(node["discussions"]["nodes"]) and all(n and n["author"] for n in notes),
    )


def read_files(gitlab: GitLab, project: str, wanted: Iterable[FileAt]) -> dict[FileAt, list[str]]:
    """The lines of each text file that GitLab still has."""
    texts: dict[FileAt, str] = {}
    for batch in batches(sorted(set(wanted)), FILES_PER_QUERY):
        try:
            texts |= _read_together(gitlab, project, batch)
        except GitLabError as error:
            # One huge or unencodable file must not stop every later refresh at this page.
            log.info("reading %d files one by one (%s)", len(batch), error)
            texts |= {file: _read_one(gitlab, project, file) for file in batch}
    return {file: text.replace("\r\n", "\n").split("\n") for file, text in texts.items() if text}


def _read_together(gitlab: GitLab, project: str, files: list[FileAt]) -> dict[FileAt, str]:
    numbers = range(len(files))
    declared = "".join(f", $ref{n}: String, $path{n}: String!" for n in numbers)
    fields = " ".join(
        f"f{n}: blobs(ref: $ref{n}, paths: [$path{n}], first: 1) {{ nodes {{ rawTextBlob }} }}"
        for n in numbers
    )
    repository = gitlab.graphql(
        f"query($project: ID!{declared}) "
        f"{{ project(fullPath: $project) {{ repository {{ {fields} }} }} }}",
        can_shrink=True,
        project=project,
        **{f"ref{n}": commit for n, (commit, _) in enumerate(files)},
        **{f"path{n}": path for n, (_, path) in enumerate(files)},
    )["project"]["repository"]
    if repository is None:
        raise UsageError(f"the token may not read the code of {project}; give it Reporter")
    blobs = ((file, blob) for n, file in enumerate(files) for blob in nodes(repository[f"f{n}"]))
    return {file: blob["rawTextBlob"] or "" for file, blob in blobs}


def _read_one(gitlab: GitLab, project: str, file: FileAt) -> str:
    commit, path = file
    route = f"{project_route(project)}/repository/files/{quote(path, safe='')}/raw"
    found = gitlab.find(route, ref=commit)
    return "" if found is None else as_text(found.content)


def group_projects(gitlab: GitLab, group: str, since: datetime) -> list[str]:
    """Its projects and its subgroups' that are not archived and have merge requests to read."""
    paths: list[str] = []
    after = None
    while True:
        answer = gitlab.graphql(_PROJECTS, group=group, since=since.isoformat(), after=after)
        if (found := answer["group"]) is None:
            raise no_such_group(gitlab, group)
        paths += [
            node["fullPath"]
            for node in nodes(found["projects"])
            if not node["archived"] and nodes(node["mergeRequests"])
        ]
        if not found["projects"]["pageInfo"]["hasNextPage"]:
            return sorted(paths)
        after = found["projects"]["pageInfo"]["endCursor"]
