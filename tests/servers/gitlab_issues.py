"""Issues, and which of them a merge request closes.

issue = add_issue(project, "Refunds", "- Log each refund", confidential=True)
mr = project.open_mr({...}, description=f"Closes #{issue.iid}")     # or group/other#1
project.external_tracker = True                                     # then also: Closes PAY-12

As in GitLab's lib/api/merge_requests.rb and MergeRequest#visible_closing_issues_for: only a merge
request into the default branch closes any, and the list holds those that the caller may read.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tests.servers.gitlab_notes import REPORTER, User
from tests.servers.gitlab_routes import MR, route

if TYPE_CHECKING:
    from tests.servers.gitlab import Project

_CLOSING = re.compile(
    r"\b(?:[Cc]los(?:e[sd]?|ing)|[Ff]ix(?:e[sd]|ing)?|[Rr]esolv(?:e[sd]?|ing)"
    r"|[Ii]mplement(?:s|ed|ing)?):? +(?:([\w./-]*)#(\d+)|([A-Z][A-Z0-9_]+-\d+))"
)


@dataclass(eq=False)
class Issue:
    project: "Project"
    id: int
    iid: int
    author: User
    title: str
    description: str | None = None
    confidential: bool = False

    @property
    def url(self) -> str:
        return f"{self.project.url}/-/issues/{self.iid}"

    def is_visible_to(self, user: User) -> bool:
        role, level = self.project.role(user), self.project.access_levels.get("issues", "enabled")
        needs_member = "private" in (self.project.visibility, level)
        if level == "disabled" or (needs_member and not role):
            return False
        return not self.confidential or role >= REPORTER or user == self.author

    def payload(self) -> dict:
        own = ("id", "iid", "title", "description", "confidential")
        return {name: getattr(self, name) for name in own} | {
            "project_id": self.project.id,
            "state": "opened",
            "author": self.author.payload(),
            "web_url": self.url,
        }


def add_issue(project: "Project", title: str, description=None, **fields) -> Issue:
    ids, author = (project.server.next_id(), len(project.issues) + 1), project.member("author")
    project.issues.append(issue := Issue(project, *ids, author, title, description, **fields))
    return issue


@route("GET", MR + "/closes_issues")
def closes_issues(call):
    mr, own, external = call.mr, [], []
    readers = mr.author, call.user  # the references are resolved as the author
    text = f"{mr.title}\n{mr.description}" if mr.target == call.project.default_branch else ""
    for path, iid, key in dict.fromkeys(_CLOSING.findall(text)):
        project = call.server.find_project(path) if path else call.project
        if key and call.project.external_tracker:
            external.append({"id": key, "title": f"External Issue {key}"})
        named = (one for one in (project.issues if project else ()) if str(one.iid) == iid)
        own += (one.payload() for one in named if all(map(one.is_visible_to, readers)))
    return call.page(own + external)
