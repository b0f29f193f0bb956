"""Who is behind a package, as far as GitLab's own records prove it.

Only recent versions say who uploaded one. Every version says who wrote a snippet, and lets nobody
below Maintainer edit another's. So a Maintainer vouches for a package by a snippet of the project
whose title has the package's id. No secret is involved, and no other package ever gets that id.
"""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import Any, NamedTuple

from cr_core.errors import GitLabError, UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.runtime.slow_property import slow_property

MAINTAINER = 40

_TITLE = re.compile(r"cr-job trusts package ([0-9]{1,20}): (\S+)")
_EXPLANATION = (
    "Reviews use this snapshot of the knowledge base because a Maintainer wrote this snippet.\n"
    "kb-builder deletes it some time after the snapshot is gone.\n"
)


class Origin(Enum):
    TRUSTED = auto()
    REFUSED = auto()  # another pipeline's, or a member's who is no Maintainer
    UNKNOWN = auto()  # GitLab does not say whose, or they are no longer a member


class _Voucher(NamedTuple):
    snippet_id: int
    author_id: int
    package_id: int
    version: str


class Origins:
    """Of one project's packages that no default-branch pipeline made."""

    def __init__(self, gitlab: GitLab, project: str) -> None:
        self._gitlab, self._project, self._route = gitlab, project, project_route(project)
        self._roles: dict[int, int] = {}
        self._known: dict[int, Origin] = {}

    def of(self, package_id: int, version: str) -> Origin:
        if package_id not in self._known:
            origin = self._of_upload(package_id)
            if origin is not Origin.TRUSTED and self._is_vouched_for(package_id, version):
                origin = Origin.TRUSTED
            self._known[package_id] = origin
        return self._known[package_id]

    def role(self, user_id: int) -> int:
        """0 for one who is no member."""
        if user_id not in self._roles:
            member = self._gitlab.find(f"{self._route}/members/all/{user_id}")
            self._roles[user_id] = 0 if member is None else member.json()["access_level"]
        return self._roles[user_id]

    def vouch_for(self, package_id: int, version: str, existing: Collection[int]) -> None:
        """As the token's user. Vouchers for packages that are not among `existing` are deleted."""
        for voucher in self._vouchers:
            if voucher.package_id not in existing:
                self._gitlab.delete(f"{self._route}/snippets/{voucher.snippet_id}")
        snippet = {
            "title": f"cr-job trusts package {package_id}: {version}",
            "visibility": "private",  # to the project's members
            "files": [{"file_path": "README.txt", "content": _EXPLANATION}],
        }
        route = f"{self._route}/snippets"

        def find_saved() -> list[Any]:
            snippets = (one for one in self._gitlab.pages(route) if one["id"] not in earlier)
            return [one for one in snippets if one["title"] == snippet["title"]]

        earlier = {voucher.snippet_id for voucher in self._vouchers}
        try:
            self._gitlab.patience.write_once(lambda: self._gitlab.post(route, snippet), find_saved)
        except GitLabError as error:
            if error.status != 403:
                raise
            raise UsageError(
                f"a snippet has to record who stands behind a snapshot of {self._project}; turn "
                "on Snippets under Settings > General > Visibility, project features, permissions"
            ) from error
        self._known[package_id] = Origin.TRUSTED

    def _of_upload(self, package_id: int) -> Origin:
        route = f"{self._route}/packages/{package_id}"
        if (package := self._gitlab.find(route)) is None:  # hidden, or deleted just now
            return Origin.UNKNOWN
        # A job uploads as whoever started it, and anyone may add later files.
        files = self._gitlab.pages(f"{route}/package_files")
        first = min(files, key=lambda file: file["id"], default=None)
        if first is None or first.get("pipelines"):
            return Origin.REFUSED
        creator = package.json().get("creator_id")  # null for a deploy token or a deleted account
        if not (creator and self.role(creator)):
            return Origin.UNKNOWN
        return Origin.TRUSTED if self.role(creator) >= MAINTAINER else Origin.REFUSED

    def _is_vouched_for(self, package_id: int, version: str) -> bool:
        return any(
            (voucher.package_id, voucher.version) == (package_id, version)
            and self.role(voucher.author_id) >= MAINTAINER
            for voucher in self._vouchers
        )

    @slow_property
    def _vouchers(self) -> list[_Voucher]:
        try:
            snippets = list(self._gitlab.pages(f"{self._route}/snippets"))
        except GitLabError as error:
            if error.status != 403:  # snippets are turned off
                raise
            return []
        return [
            _Voucher(snippet["id"], snippet["author"]["id"], int(title[1]), title[2])
            for snippet in snippets
            if snippet["author"] and (title := _TITLE.fullmatch(snippet["title"]))
        ]
