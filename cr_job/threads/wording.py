"""What only notes say, in English and in Chinese."""

from cr_job.text.wording import Wording

_PHRASES = {
    "new": ("New", "新问题"),
    "open": ("Still open", "尚未解决"),
    "doubtful": ("Worth a look; these do not gate", "供参考（不影响门禁）"),
    "fixed.title": ("Fixed", "已修复"),
    "held": ("Held back", "未列出的问题"),
    "unthreaded": ("{n} of these are listed here only.", "其中 {n} 个仅在此列出。"),
    "raised_by": ("raised by", "提出者"),
    "reviewed_at": ("Reviewed at", "评审的提交"),
    "report": ("full report", "完整报告"),
    "dismiss": (
        "Wrong? A reviewer can reply “false positive” or add a thumbs-down.",
        "有误？评审人可回复“误报”或点踩。",
    ),
}


class NoteWording(Wording):
    def __call__(self, key: str, **values: object) -> str:
        if key in _PHRASES:
            return _PHRASES[key][self.is_chinese].format(**values)
        return super().__call__(key, **values)
