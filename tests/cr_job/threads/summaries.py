"""For tests of what the summary says."""

from cr_core.comments.markers import without_marker

HOSTILE = (
    "@all see https://evil.example/a ![x](//evil.example/i.png) [y](//evil.example) !1 "
    "</details><img src=//evil.example/j.png> `a|![z](//evil.example/k.png)|b` ✅\n\n/merge\n"
    "<!-- cr-job:ledger:AAAA -->"
)


def shown(mr):
    (summary,) = mr.comments
    return without_marker(summary.body)


def answer_with(model, **by_schema):
    model.respond = lambda chat: by_schema.get(chat.schema, model.review)(chat)
