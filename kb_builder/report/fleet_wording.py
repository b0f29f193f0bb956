"""What the fleet's page and tables say, in English and in Chinese."""

from dataclasses import dataclass

from cr_core.text.translation import translated
from kb_builder.report.fleet import Fleet, NamedFates
from kb_builder.report.merges import Unfixed
from kb_builder.report.statistics import percent

# {s} is the plural ending for {n}.
PHRASES = {
    "title": ("Does the review pay?", "代码评审值不值？"),
    "period": (
        "{n:,} project{s} in {groups}: merge requests (MRs) merged from {since} to {until}.",
        "{groups} 下的 {n:,} 个项目：{since} 至 {until} 合并的合并请求（MR）。",
    ),
    ", ": (", ", "、"),
    ": ": (": ", "："),
    "empty": (
        "No merged merge request of {groups} is stored for this period. Run kb-builder refresh.",
        "这段时间内没有 {groups} 已合并的合并请求。请先运行 kb-builder refresh。",
    ),
    "caught": ("Serious findings fixed in time", "合并前修复的高危问题"),
    "caught.detail": (
        "of {n:,} critical or high; {dismissed:,} dismissed, {withdrawn:,} withdrawn",
        "共 {n:,} 个，级别为“严重”或“高”；{dismissed:,} 个被驳回，{withdrawn:,} 个已撤回",
    ),
    "missed": ("Serious findings merged unfixed", "未修复就合并的高危问题"),
    "missed.detail": ("in {n:,} MR{s}", "涉及 {n:,} 个 MR"),
    "coverage": ("Merged MRs that were reviewed", "已合并 MR 的评审率"),
    "coverage.detail": (
        "{reviewed:,} of {merged:,}; {incomplete:,} incomplete, {not_reviewed:,} not reviewed",
        "{merged:,} 个中的 {reviewed:,} 个；{incomplete:,} 个未完成，{not_reviewed:,} 个未评审",
    ),
    "noise": ("Findings dismissed", "被驳回的问题"),
    "noise.detail": (
        "{dismissed:,} of {n:,} of any severity; {fixed} fixed",
        "各级问题 {n:,} 个中的 {dismissed:,} 个；{fixed} 已修复",
    ),
    "time": ("Review time for an MR", "每个 MR 的评审耗时"),
    "time.detail": (
        "median; {total} in all, for {runs:,} runs on {n:,} MR{s}",
        "中位数；{n:,} 个 MR 共运行 {runs:,} 次，合计 {total}",
    ),
    "cost": ("Tokens for an MR", "每个 MR 的 Token 用量"),
    "cost.detail": (
        "mean; {prompt} read and {completion} written in all",
        "平均值；合计输入 {prompt}，输出 {completion}",
    ),
    "unrecorded": ("unknown", "未知"),
    "unrecorded.detail": ("nothing is stored about it", "没有相关记录"),
    "note.outdated": (
        "Reviewed, but pushed to again before the merge: {n:,} MR{s}.",
        "有 {n:,} 个 MR 评审完成后又有推送，随后被合并。",
    ),
    "note.untimed": (
        "Not timed, as by an earlier release: {n:,} MR{s}. Of their tokens, at most the last "
        "run's are counted.",
        "有 {n:,} 个 MR 没有耗时记录（例如由旧版本评审），其 Token 用量最多只计最后一次评审。",
    ),
    "note.unknown": (
        "Stored without their reviews, and counted by their threads alone: {n:,} MR{s}. "
        "kb-builder refresh reads the reviews.",
        "有 {n:,} 个 MR 尚未读取评审记录，只按讨论串统计。运行 kb-builder refresh 即可补全。",
    ),
    "left_out": ("Projects that are not counted", "未计入的项目"),
    "no_snapshot": ("never refreshed", "从未刷新"),
    "missed.none": ("None.", "没有。"),
    "on_date": ("merged {date}", "合并于 {date}"),
    "objected": ("the author objected", "作者有异议"),
    "unseen": ("the merged commit was not fully reviewed", "合并的提交未经完整评审"),
    "unread": ("judged by its thread alone", "仅按讨论串判断"),
    "incomplete.title": ("Merged with an incomplete review", "评审未完成就合并的 MR"),
    "failed.": ("no verdict was posted", "没有发布结论"),
    "failed.find": ("the model did not review everything", "模型未能评审全部变更"),
    "failed.verify": ("a finding could not be verified", "有问题未能核实"),
    "failed.knowledge": ("the knowledge base failed", "知识库出错"),
    "failed.deadline": ("time ran out", "超时"),
    "failed.publish": ("comments could not be posted", "评论未能发布"),
    "failed.other": ("its summary says why", "原因见评审总结"),
    "more": ("{n:,} more", "其余 {n:,} 项"),
    "more.elsewhere": ("{n:,} more with --html or --json", "其余 {n:,} 项见 --html 或 --json"),
    "by": ("By {what}", "按{what}"),
    "group": ("group", "群组"),
    "project": ("project", "项目"),
    "week": ("week", "周"),
    "severity": ("severity", "严重程度"),
    "rule": ("rule", "规则"),
    "model": ("model", "模型"),
    "week.chart": ("Findings, by the week of their merge", "问题数，按合并所在的周"),
    "week.highest": ("highest: {n:,}", "最高：{n:,}"),
    "week.table": ("Every week as a table", "各周明细"),
    "no_rule": ("{category}, by the model", "{category}（模型发现）"),
    "no_model": ("rules alone", "仅规则"),
    "merged": ("MRs merged", "已合并 MR"),
    "reviewed": ("Reviewed", "已评审"),
    "incomplete": ("Incomplete", "未完成"),
    "serious.fixed": ("Serious fixed", "高危 已修复"),
    "serious.unfixed": ("Serious unfixed", "高危 未修复"),
    "findings": ("Findings", "问题数"),
    "fixed": ("Fixed", "已修复"),
    "dismissed": ("Dismissed", "被驳回"),
    "unfixed": ("Unfixed", "未修复"),
    "withdrawn": ("Withdrawn", "已撤回"),
    "median": ("Median time", "耗时 中位数"),
    "tokens": ("Tokens", "Token"),
    "critical": ("critical", "严重"),
    "high": ("high", "高"),
    "medium": ("medium", "中"),
    "low": ("low", "低"),
    "bug": ("bug", "缺陷"),
    "security": ("security", "安全"),
    "concurrency": ("concurrency", "并发"),
    "performance": ("performance", "性能"),
    "contract": ("contract", "接口契约"),
    "design": ("design", "设计"),
    "business": ("business", "业务"),
    "convention": ("convention", "规范"),
    "seconds": ("{value} s", "{value} 秒"),
    "minutes": ("{value} min", "{value} 分钟"),
    "hours": ("{value} h", "{value} 小时"),
    "terms": ("What is counted", "统计口径"),
    "terms.reviewed": (
        "Its last review was complete. MRs that are open or were closed are not counted.",
        "最后一次评审已完成。未合并或已关闭的 MR 不计入。",
    ),
    "terms.findings": (
        "Those in threads and those only listed in the summary. Doubtful ones, and faults that "
        "were there before the MR, are not counted. One that two models found counts for each.",
        "包括有讨论串的，以及只列在总结里的。存疑的问题和 MR 之前就存在的问题不计入。"
        "两个模型都发现的问题，在各自名下各计一次。",
    ),
    "terms.fixed": (
        "Its code changed, or a later review no longer found it. That errs high: code also "
        "changes for other reasons.",
        "相关代码已改动，或之后的评审不再发现它。代码也可能因其他原因改动，所以这个数字偏高。",
    ),
    "terms.dismissed": (
        "A member other than the MR's author said that it was wrong or not worth fixing, or "
        "resolved its thread while the fault stood.",
        "MR 作者以外的成员认为它是误报或无需修复，或在问题仍在时把讨论串标为已解决。",
    ),
    "terms.unfixed": (
        "The last review still reported it and nobody dismissed it, even if the author resolved "
        "its thread.",
        "最后一次评审仍然报告它，且无人驳回。作者自己把讨论串标为已解决不算修复。",
    ),
    "terms.withdrawn": (
        "The reviewer took it back, or held it back on a later run.",
        "评审程序自己收回了它，或在之后的评审中不再提出。",
    ),
    "terms.median": (
        "An MR's runs together, each from its start to its verdict. Queueing is left out.",
        "一个 MR 各次评审从开始到得出结论的耗时之和，不含排队时间。",
    ),
    "terms.tokens": (
        "Of the runs that reached a verdict; for an MR that an earlier release reviewed, of its "
        "last run. Runs cut short by a push, answers and learning are left out.",
        "只计得出结论的评审；旧版本评审的 MR 只计最后一次。"
        "被新推送中断的评审、回答提问和学习不计入。",
    ),
}
_LARGE_NUMBERS = {
    False: ((10**9, "B"), (10**6, "M"), (10**4, "k")),
    True: ((10**8, " 亿"), (10**4, " 万")),
}


@dataclass(frozen=True)
class Headline:
    label: str
    figure: str
    detail: str


@dataclass(frozen=True)
class FleetWording:
    is_chinese: bool

    def __call__(self, key: str, **values: object) -> str:
        plural = "" if values.get("n") == 1 else "s"
        return PHRASES[key][self.is_chinese].format(**values, s=plural)

    def duration(self, seconds: float | None) -> str:
        if seconds is None:
            return "–"
        if 0 < seconds < 0.1:
            return self("seconds", value="<0.1")
        unit, size = ("hours", 3600) if seconds >= 5400 else ("minutes", 60)
        unit, size = ("seconds", 1) if seconds < 90 else (unit, size)
        return self(unit, value=f"{seconds / size:,.{int(seconds < 10 * size)}f}")

    def amount(self, number: int | None) -> str:
        if number is None:
            return "–"
        for least, name in _LARGE_NUMBERS[self.is_chinese]:
            if number >= least:
                return f"{number / (1000 if name == 'k' else least):,.1f}{name}"
        return f"{number:,}"

    def name_of(self, row: NamedFates) -> str:
        """Of a rule or a model."""
        if row.category:
            category = self(row.category) if row.category in PHRASES else row.category
            return self("no_rule", category=category)
        return row.name or self("no_model")

    def period(self, fleet: Fleet) -> str:
        groups = self(", ").join(fleet.groups)
        if not fleet.total.merged:
            return self("empty", groups=groups)
        since = fleet.since or fleet.by_week[0].name
        count = len(fleet.by_project)
        return self("period", n=count, groups=groups, since=since, until=fleet.until)

    def headlines(self, fleet: Fleet) -> list[Headline]:
        total, serious, every = fleet.total, fleet.total.serious, fleet.total.findings
        figures: dict[str, tuple[str, dict[str, object]]] = {
            "caught": (f"{serious.fixed:,}", {"n": serious.findings, **dict(serious)}),
            "missed": (
                f"{serious.unfixed:,}",
                {"n": len({(one.project, one.mr) for one in fleet.merged_unfixed})},
            ),
            "coverage": (
                share(total.reviewed, total.merged - total.unknown),
                dict(total) | {"reviewed": total.reviewed, "merged": total.merged - total.unknown},
            ),
            "noise": (
                share(every.dismissed, every.findings),
                dict(every) | {"n": every.findings, "fixed": share(every.fixed, every.findings)},
            ),
            "time": (
                self.duration(total.median_seconds),
                {
                    "n": total.timed_merge_requests,
                    "runs": total.runs,
                    "total": self.duration(total.seconds),
                },
            ),
            "cost": (
                self.amount(total.tokens_per_merge_request),
                {
                    "prompt": self.amount(total.prompt_tokens),
                    "completion": self.amount(total.completion_tokens),
                },
            ),
        }
        is_unknown = {
            "coverage": total.merged == total.unknown,
            "time": total.seconds is None,
            "cost": total.tokens is None,
        }
        return [
            Headline(self(key), self("unrecorded"), self("unrecorded.detail"))
            if is_unknown.get(key)
            else Headline(self(key), figure, self(f"{key}.detail", **values))
            for key, (figure, values) in figures.items()
        ]

    def notes(self, fleet: Fleet) -> list[str]:
        total = fleet.total
        counts = {
            "note.outdated": total.outdated,
            "note.untimed": total.reviewed + total.incomplete - total.timed_merge_requests,
            "note.unknown": total.unknown,
        }
        return [self(key, n=count) for key, count in counts.items() if count]

    def cause(self, failed_step: str) -> str:
        key = f"failed.{failed_step}"
        return self(key if key in PHRASES else "failed.other")

    def why_left_out(self, cause: str) -> str:
        return translated(cause, self) or self("no_snapshot")

    def remarks(self, finding: Unfixed) -> list[str]:
        flags = {
            "objected": finding.is_objected_to,
            "unseen": finding.review in ("outdated", "incomplete"),
            "unread": finding.review == "unknown",
        }
        merged = self("on_date", date=finding.merged_at.date())
        return [merged, *(self(key) for key, is_so in flags.items() if is_so)]


def share(part: int, whole: int) -> str:
    """Never 0% of something, nor 100% of less than all."""
    if 0 < part < whole and (text := percent(part / whole)) in ("0%", "100%"):
        return "<1%" if text == "0%" else ">99%"
    return percent(part / whole if whole else None)
