"""A project with a team, and short ways to give it a history and to read a store."""

from cr_core.comments.markers import FindingMarker, hide
from cr_core.knowledge.writer import open_writer
from kb_builder.refresh.run import RefreshOptions, refresh

SOURCE = "".join(f"total_{n} = price_{n} * count\n" for n in range(1, 31))


def line(number: int) -> str:
    return SOURCE.split("\n")[number - 1]


def finding(message="Round the amount.", at=3, file="pay.py", **fields) -> str:
    """The body of one of the bot's threads."""
    given = {"quote": line(at), "severity": "medium", "rule_id": None, "models": ["qwen"]} | fields
    fixed = {"fingerprint": "f", "side": "new", "category": "bug", "detector": "model"}
    marker = FindingMarker(file=file, line=at, message=message, **fixed, **given)
    return f"{message}\n\n{hide('finding', marker)}"


class Shop:
    def __init__(self, gitlab, repo, path="acme/shop/api") -> None:
        repo.commit({"README.md": "Shop\n"})
        self.project, self.path = gitlab.add_project(repo, path), path
        self.lead = self.project.member("lead")

    def open(self, **fields):
        """The first merge request adds pay.py, and the later ones pay2.py and so on."""
        number = len(self.project.mrs) + 1
        return self.project.open_mr({f"pay{number}.py".replace("y1.", "y."): SOURCE}, **fields)

    def merge(self, *comments, **fields):
        mr = self.open(**fields)
        for number, comment in enumerate(comments, 1):
            mr.comment(self.lead, comment, mr.versions[-1].files[0].new_path, number)
        mr.merge()
        return mr

    def refresh(self, settings, since=None, reread=False, accounts=()):
        refresh(settings, [self.path], [], RefreshOptions(since, reread, frozenset(accounts)))

    def entries(self, settings, kind=None):
        with open_writer(settings, self.path, rebuild=False) as writer:
            return writer.entries(kind)

    def texts(self, settings, kind="thread"):
        return sorted(entry.text for entry in self.entries(settings, kind))
