"""GitLab's Code Quality report."""

import json
from typing import Any

from cr_core.hashing import digest
from cr_job.domain.review import Review
from cr_job.render.summary import check_name, marked_message, outcome
from cr_job.text.wording import Wording

_SEVERITIES = {"critical": "blocker", "high": "critical", "medium": "major", "low": "minor"}


def render(review: Review) -> str:
    say = Wording(review.language)
    entries = [
        {
            "description": marked_message(finding, say),
            "check_name": check_name(finding),
            "fingerprint": finding.fingerprint,
            "severity": _SEVERITIES[finding.severity] if finding.gates("low") else "info",
            "location": {"path": finding.file, "lines": {"begin": finding.line}},
        }
        for finding in review.findings
    ]
    if review.status != "complete":
        entries.append(_incomplete(review))
    return json.dumps(entries, indent=2, ensure_ascii=False) + "\n"


def _incomplete(review: Review) -> dict[str, Any]:
    """The format has no status, and an empty list reads as a pass."""
    files = sorted(review.files, key=lambda file: file.status != "failed")
    return {
        "description": outcome(review).detail,
        "check_name": "review-incomplete",
        "fingerprint": digest("incomplete", review.input_diff_hash),
        "severity": "major",
        "location": {"path": files[0].path if files else ".", "lines": {"begin": 1}},
    }
