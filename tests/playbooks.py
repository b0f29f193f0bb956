"""A small team's review history, and its playbook."""

from datetime import UTC, datetime, timedelta

from cr_core.knowledge.entry import Entry
from cr_core.knowledge.writer import open_writer
from cr_core.settings import Settings
from kb_builder.learning.run import learn
from kb_builder.lessons.curate import list_rules

PROJECT = "acme/shop/api"
PRINT = "Use the logger here instead of print.", "print(total_{n})"
FLOAT = "Parse money as Decimal, never as a float.", "amount_{n} = float(text)"
OTHER = "Why is entry {n} computed twice?", "print(value_{n})"


def threads(concern, mrs, path="app/pay.py", **fields):
    text, code = concern
    return [
        Entry(
            id=f"{text[:5]}-{mr}",
            kind="thread",
            text=text.format(n=mr),
            code=code.format(n=mr),
            mr=mr,
            path=path,
            url=f"https://gitlab.example/{PROJECT}/-/merge_requests/{mr}#note_1",
            created_at=datetime(2022, 1, 1, tzinfo=UTC) + timedelta(days=7 * mr),
            **fields,
        )
        for mr in mrs
    ]


class Team:
    def __init__(self, folder, model):
        self.model, self.kb = model, str(folder)
        self.settings = Settings(kb=self.kb, model_url=model.url)
        self.env = model.env | {"CR_KB": self.kb, "CI_PROJECT_PATH": PROJECT}

    def store(self, *entries):
        with open_writer(self.settings, PROJECT) as writer:
            writer.upsert(entries)

    def learn(self, *entries, seconds=600):
        self.model.chats.clear()
        with open_writer(self.settings, PROJECT) as writer:
            writer.upsert(entries)
            return learn(self.settings, writer, 3000, seconds)

    def answer(self, schema, answer):
        """`answer(chat)` gives fields that replace those of the usual answer."""
        usual = self.model.respond
        self.model.respond = lambda chat: (
            usual(chat) | (answer(chat) if chat.schema == schema else {})
        )

    @property
    def rules(self):
        return list_rules(self.settings, PROJECT)

    def rule(self, text):
        [rule] = [rule for rule in self.rules if text in rule.text and rule.kind != "lesson"]
        return rule
