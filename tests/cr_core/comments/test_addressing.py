import pytest

from cr_core.comments.addressing import Command, commands_in, mentioned_in
from cr_core.comments.intent import only_judges, wants_no_answer


@pytest.mark.parametrize(
    "body",
    [
        "@Bot why?", "cc @bot.", "请问@bot这是什么", "(@bot)", "> q\n\n@bot: hi", "`a` @bot `b`",
        "```\nx\n```\n@bot why?", "**@bot** why?", "- a\n    - @bot why?",
    ],
)  # fmt: skip
def test_a_mention(body):
    assert "bot" in mentioned_in(body)


@pytest.mark.parametrize(
    "body",
    [
        "@bots", "@bot-2", "@bot.old", "@bot/team", "me@bot", "`@bot`", "> @bot", ">>>\n@bot\n>>>",
        "```py\n@bot\n```", "~~~\n@bot", "a\n\n    @bot", "<!-- @bot -->", "http://a.test/?@bot",
    ],
)  # fmt: skip
def test_no_mention(body):
    assert "bot" not in mentioned_in(body)


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("@bot review", Command("review")),
        ("Fixed it all. @Bot please review again, thanks!", Command("review")),
        ("@bot can you review this MR?", Command("review")),
        ("@bot 请重新评审一下", Command("review")),
        (
            "@bot remember: use `Decimal`\nfor money",
            Command("remember", "use `Decimal`\nfor money"),
        ),
        ("@bot, please remember that ids are UUIDs", Command("remember", "ids are UUIDs")),
        ("@bot记住，金额用分", Command("remember", "金额用分")),
        ("@bot remember", Command("remember", "")),
        ("Ids are UUIDs. @bot remember this for next time!", Command("remember", "")),
        ("@bot 记住这一点", Command("remember", "")),
        ("@bot 记住了吗", Command("remember", "")),
        ("@bot remember this module is frozen", Command("remember", "this module is frozen")),
        ("@bot review the locking: is it safe?", None),
        ("@bot remember why we did this?", None),
        ("@bot remembered nothing", None),
        ("You can say @bot review", None),
        ("`@bot review`", None),
        ("@other review", None),
    ],
)
def test_commands(body, command):
    assert commands_in(body).get("bot") == command


NO_ANSWER = """
Thanks! | thx 🙏 | :+1: | 👍 | Done. | Fixed in a1b2c3d | Good catch, fixed. | ok, will fix | LGTM
Thanks for the explanation | You're right, I'll fix it | Done, it now returns early. | Makes sense
收到 | 好的，谢谢 | 已修改 | 改了 | 已修复，加了判空 | 感谢提醒 | 确实，我改一下 | Will look. | +1
Acknowledged | Fixed in the latest commit | Fixed in `a1b2c3d` | Done, which is simpler
已按建议修改 | 好嘞 | 搞定 | done了 | 已修改，没什么问题了
"""
ANSWER = """
Why? | why | Thanks, but how do I fix it | The check is done in the caller | I don't think so | No
It is fixed at start-up and never 0 | Done, but is that enough? | `assert count > 0` | Explain
为什么 | 上游已经处理了 | 调用方已经判空了 | 没看懂 | 好的，但是 count 不会为 0 | 这个怎么改
It's done in the middleware | This is fixed by the guard in checkout() | Removed in finally
Fixed. Is it ok now | Updated, should I also guard ship.py | Fixed, please verify
Thanks for the hint how do I test it | 已修改，这样行不行 | 改了，帮忙再看看 | 已修改，可以吗，谢谢
已修复，还有别的问题么 | 改了，有没有更好的写法 | Not sure I follow
Fixed, take another look please | 已调整，请复核
"""


def phrases(text):
    return [one.strip() for one in text.strip().replace("\n", "|").split("|")]


@pytest.mark.parametrize("body", phrases(NO_ANSWER))
def test_it_wants_no_answer(body):
    assert wants_no_answer(body)


@pytest.mark.parametrize("body", phrases(ANSWER))
def test_it_is_left_to_the_model(body):
    assert not (wants_no_answer(body) or only_judges(body))


@pytest.mark.parametrize(
    ("body", "is_bare"),
    [
        ("False positive.", True),
        ("@bot this is a false positive, won't fix", True),
        ("误报", True),
        ("Please fix this.", True),
        ("False positive, the caller checks it.", False),
        ("False positive because the caller checks it", False),
        ("误报，上游判空了", False),
        ("Not a bug: `assert count`", False),
        ("I confirmed that the caller never passes 0.", False),
    ],
)
def test_a_verdict_with_or_without_a_reason(body, is_bare):
    assert only_judges(body) == is_bare
