"""The names that people give a seed's fields and their values, in English and Chinese."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

# If a table has several names of one field, the earliest here counts.
_FIELDS = {
    "id": "id seedid ruleid 编号 标识 规则编号 问题编号",
    "comment": """comment comments reviewcomment reviewcomments reviewercomment 评审意见 审查意见
        审核意见 检视意见 评审评论 评论 评论内容 意见 评语 问题描述 问题说明 message feedback
        description issue problem 描述 问题 说明""",
    "code": """code badcode codesnippet snippet originalcode before bad 代码 问题代码 错误代码
        代码片段 原代码 原始代码 错误示例 反例 修改前 示例代码 代码示例 example""",
    "fix": """fix fixedcode goodcode suggestedfix after good 修复 修复代码 正确代码 修改后
        修改后代码 正确示例 正例 修复方案 修复建议 修改建议 suggestion 建议""",
    "language": "language lang programminglanguage 语言 编程语言 开发语言",
    "category": "category 类别 分类 问题类型 问题类别 问题分类 type 类型",
    "severity": "severity 严重程度 严重级别 严重等级 严重性 level 级别 等级 priority 优先级",
    "project": "project",
}
_SEVERITIES = {
    "critical": "critical blocker blocking fatal p0 致命 严重 阻塞 阻断 紧急",
    "high": "high major error p1 高 高危 重要 主要 强制",
    "medium": "medium moderate normal warning warn med p2 中 中等 中危 一般 普通 警告 推荐",
    "low": "low minor trivial info nit suggestion p3 p4 低 低危 轻微 次要 提示 建议 参考",
}
_FIELD_OF = {
    name: (rank, field)
    for field, names in _FIELDS.items()
    for rank, name in enumerate(names.split())
}
_SEVERITY_OF = {name: level for level, names in _SEVERITIES.items() for name in names.split()}
NO_VALUE = ("", "-", "--", "—", "/", "n/a", "#n/a", "na", "null", "none", "无")


@lru_cache(maxsize=1000)
def _spellings(label: str) -> list[str]:
    """`Bad code *` is `badcode`, and `评审意见 (Comment)` is each of its halves."""
    text = unicodedata.normalize("NFKC", label[:100]).lower()
    halves = re.split(r"[(/\n]|(?<=[\u3400-\u9fff]) *(?=[a-z])", text)
    return [re.sub(r"[\W_]", "", part) for part in (text, *halves)]


def find_columns(labels: Sequence[str]) -> dict[str, list[int]]:
    """Each field's position; several, if that is ambiguous."""
    found: dict[str, dict[int, list[int]]] = {}
    for position, label in enumerate(labels):
        if name := next(filter(_FIELD_OF.__contains__, _spellings(label)), None):
            rank, field = _FIELD_OF[name]
            found.setdefault(field, {}).setdefault(rank, []).append(position)
    return {field: ranks[min(ranks)] for field, ranks in found.items()}


def severity_named(label: str) -> str:
    if label.strip().lower() in NO_VALUE:
        return ""
    if name := next(filter(_SEVERITY_OF.__contains__, _spellings(label)), None):
        return _SEVERITY_OF[name]
    raise ValueError(
        f"unknown severity `{label[:40]}`; use critical, high, medium or low (严重, 高, 中, 低)"
    )
