"""A test outline or a checklist, for a finding that has no mechanical fix."""

# ruff: noqa: E501

from typing import NamedTuple

from cr_job.domain.review import Finding
from cr_job.text.wording import Wording

_TEST = ("test outline", "测试提纲")
_CHECKLIST = ("checklist", "检查清单")
_FAILS_FIRST = (
    "See the test fail before the fix and pass after it.",
    "确认测试在修复前失败、修复后通过。",
)

# A title and then the steps, each in English and in Chinese. {entry} is where a test starts.
_STEPS = {
    "bug": (
        _TEST,
        ("Reach {entry} with the input or state described.", "用问题所述的输入或状态执行到 {entry}。"),
        ("Assert the result that a caller expects.", "断言调用方期望的结果。"),
        _FAILS_FIRST,
    ),
    "security": (
        _TEST,
        ("Reach {entry} as an untrusted caller, with crafted input.", "以不可信调用方的身份，用构造的输入执行到 {entry}。"),
        ("Assert that it is refused or treated as data, and that valid input works.", "断言它被拒绝或仅被当作数据，且正常输入不受影响。"),
        _FAILS_FIRST,
    ),
    "concurrency": (
        _TEST,
        ("Start two callers on the same data; hold both at {entry} with a barrier.", "对同一份数据启动两个调用方，用屏障让二者都停在 {entry}。"),
        ("Release them; assert that both finish and no update is lost or doubled.", "同时放行，断言二者都能结束，且更新没有丢失或重复。"),
        _FAILS_FIRST,
    ),
    "performance": (
        _TEST,
        ("Run {entry} on 10 items and on 1,000.", "分别用 10 条和 1000 条数据执行 {entry}。"),
        ("Count queries, calls or allocations, and assert how they grow.", "统计查询、调用或内存分配的次数，并断言其增长幅度。"),
        _FAILS_FIRST,
    ),
    "contract": (
        _TEST,
        ("Call {entry} as its document, or an existing caller, does.", "按接口文档或现有调用方的方式调用 {entry}。"),
        ("Assert the names, types, optional fields and errors of the answer.", "断言返回值的字段名、类型、可选字段和错误。"),
        _FAILS_FIRST,
    ),
    "design": (
        _CHECKLIST,
        ("Does the project already solve this elsewhere?", "项目中是否已有同类实现？"),
        ("Which callers would the alternative affect?", "改用其他方案会影响哪些调用方？"),
        ("Change it now, or record it as a follow-up?", "现在修改，还是记为后续事项？"),
    ),
    "business": (
        _CHECKLIST,
        ("Which requirement states this rule, and does the code match it?", "这条规则出自哪项需求，代码是否与之一致？"),
        ("What happens at its limits: zero, repeats, reversals, existing data?", "边界情况如何处理：零值、重复、撤销、存量数据？"),
        ("Has the requirement's owner agreed to any difference?", "如有差异，需求负责人是否已确认？"),
    ),
}  # fmt: skip


class NextSteps(NamedTuple):
    title: str
    steps: tuple[str, ...]


def next_steps(finding: Finding, say: Wording) -> NextSteps | None:
    """None if there is a fix, or for a convention or a secret, whose message says what to do."""
    kind = finding.category
    if finding.suggestion is not None or finding.detector == "secret" or kind not in _STEPS:
        return None
    entry = f"{finding.file}:{finding.line}"
    title, *steps = (texts[say.is_chinese].format(entry=entry) for texts in _STEPS[kind])
    return NextSteps(title, tuple(steps))
