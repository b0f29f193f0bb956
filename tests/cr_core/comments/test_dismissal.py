import pytest

from cr_core.comments.dismissal import is_dismissing

DISMISSING = """
False positive.
This is a false-positive: the caller holds the lock.
No, this is intentional - we retry upstream.
**Won't fix**
wontfix
Not a bug, the list is never empty.
That’s by design because the id is unique.
Working as intended
This rule doesn't apply here.
I don't think this is a problem.
We do this on purpose (see the header).
👎
:thumbsdown: noise
误报
这是误报，上游已经判空了
不是问题，调用方保证非空。
这里不用改
不用改了
不需要修改，设计如此
故意这么写的
符合预期
不是 bug
"""
NOT_DISMISSING = """
Done
Good catch, fixed.
This is not a false positive.
False positive?
Is this intentional?
Is this intentional
I thought it was a false positive, my mistake.
Looked like a false positive, but it does crash.
I don't think this is a false positive.
Maybe a false positive.
If this is intentional, write a comment.
This is intended to handle nulls.
It wasn't on purpose.
That was not intentional.
Fixed, so it's not an issue.
Not a problem, I'll change it.
Not a problem now.
A retry won't fix the race.
A retry won't fix it.
The patch does not apply.
The patch doesn't apply cleanly.
That check would give a false positive.
This causes false positives.
The other one is a false positive.
It's not a problem of the parser.
Please don't reply "false positive".
> False positive.
See `wontfix`
No problem
不是误报
这不是误报，确实有问题
是误报吗
是不是误报？
我以为是误报
可能是误报
不是故意的
不符合预期
已修复，现在符合预期
改完之后符合预期
这不是问题的根源
不需要修改接口，我加了判空
这样会误判
这里不用改吧
为什么不用改
不改的话会崩溃
不改，线上会崩溃
"""


@pytest.mark.parametrize("reply", DISMISSING.strip().split("\n"))
def test_dismissing(reply):
    assert is_dismissing(reply)


@pytest.mark.parametrize("reply", NOT_DISMISSING.strip().split("\n"))
def test_doubt_agreement_and_other_uses_of_the_words_do_not_dismiss(reply):
    assert not is_dismissing(reply)
