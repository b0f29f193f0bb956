"""Entries and diffs for the knowledge tests."""

from datetime import UTC, datetime, timedelta

from cr_core.git.diff import parse_patch
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.writer import open_writer

START = datetime(2024, 1, 1, tzinfo=UTC)

# For each concern: the line that draws it, and four reviewers' ways to raise it in each language.
CONCERNS = {
    "logger": (
        'print("sending", order.id)',
        [
            "Use the logger instead of print.",
            "Please log this with the logger, not print.",
            "No print calls in service code; we have a logger.",
            "print should be a logger call here",
        ],
        ["不要用 print，请使用 logger 记录日志。", "这里应该用 logger 打日志，而不是 print。",
         "业务代码里别用 print，改成 logger。", "print 换成日志输出吧"],
    ),
    "money": (
        "total = float(price) * quantity",
        [
            "Money amounts must not be floats: they lose precision.",
            "A float loses precision, so keep amounts in cents.",
            "Don't calculate amounts with floats, precision is lost.",
            "Floats for an amount will cause precision problems.",
        ],
        ["金额不能用浮点数，会丢失精度。", "浮点数有精度问题，金额请用分来存。",
         "不要用浮点数计算金额，精度会丢。", "金额用浮点会出现精度误差。"],
    ),
    "timeout": (
        "response = requests.get(url)",
        [
            "This request needs a timeout.",
            "Set a timeout on the request, or it can hang forever.",
            "Missing timeout for this HTTP request.",
            "Requests to other services must have a timeout.",
        ],
        ["这个请求需要设置超时。", "请求要加超时时间，否则会一直卡住。",
         "HTTP 请求缺少超时设置。", "调用外部服务的请求必须设置超时时间。"],
    ),
    "phone": (
        'log.info("user %s", user.phone)',
        [
            "Don't write phone numbers to the log.",
            "Mask the phone number before it goes to the log.",
            "The log must not contain the user's phone number.",
            "A phone number in the log has to be masked.",
        ],
        ["日志里不要打印手机号。", "手机号写入日志前要脱敏。",
         "日志中不能包含用户手机号。", "日志里的手机号需要脱敏处理。"],
    ),
    "query": (
        "for item in items: db.query(Stock).get(item.id)",
        [
            "Don't query the database in a loop; use a batch query.",
            "A query inside the loop is slow, batch it.",
            "This loop makes one database query for each item.",
            "Move the query out of the loop and fetch in one batch.",
        ],
        ["不要在循环里查询数据库，改成批量查询。", "循环内查询太慢了，请批量查。",
         "这个循环每次都会查一次数据库。", "把查询移到循环外面，一次批量查出来。"],
    ),
    "swallow": (
        "except Exception: pass",
        [
            "Don't swallow the exception.",
            "This exception is swallowed silently.",
            "Swallowing exceptions hides failures; re-raise it.",
            "The exception gets swallowed here, at least record it.",
        ],
        ["不要吞掉异常。", "这里的异常被悄悄吞掉了。",
         "吞异常会掩盖故障，请重新抛出。", "异常被吞了，至少要记录一下。"],
    ),
}  # fmt: skip


def thread(number, text, code="", **fields):
    fields = {"path": "app.py", "created_at": START + timedelta(days=number)} | fields
    return Entry(id=f"t{number}", kind="thread", text=text, code=code, **{"mr": number} | fields)


def history(language="en", concerns=CONCERNS):
    """The concerns take turns, one in each MR."""
    rows = [
        (CONCERNS[name][1 + (language == "zh")][turn], CONCERNS[name][0])
        for turn in range(4)
        for name in concerns
    ]
    return [thread(number, *row) for number, row in enumerate(rows, 1)]


def concern_of(text):
    return next((name for name, (_, en, zh) in CONCERNS.items() if text in en + zh), None)


def patch(code, path="app.py"):
    lines = code.split("\n")
    added = "".join(f"+{line}\n" for line in lines)
    return f"--- a/{path}\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n{added}"


def write(settings, project, entries):
    with open_writer(settings, project) as writer:
        return writer.upsert(entries)


def search(settings, project, code, limit=8, path="app.py", known_at=None):
    with open_knowledge(settings, project, known_at) as knowledge:
        return knowledge.search([parse_patch(patch(code, path))], limit)[0]


def lessons(settings, project, known_at=None):
    with open_knowledge(settings, project, known_at) as knowledge:
        return knowledge.top_lessons(30)
