"""SARIF 2.1.0, for editors and code-scanning services."""

import json
from typing import Any
from urllib.parse import quote

from cr_core.text.translation import translated
from cr_job.domain.review import Finding, Review, Snippet
from cr_job.render.patch import excerpt_lines, obstacle, replacement_text
from cr_job.render.summary import check_name, marked_message, outcome, troubled_steps
from cr_job.text.wording import Wording

SCHEMA_URL = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}
_PROPERTIES = {"severity", "category", "scope", "verdict", "confidence", "side", "sources"}

Json = dict[str, Any]


def render(review: Review) -> str:
    say = Wording(review.language)
    names = sorted({check_name(finding) for finding in review.findings})
    pages = {
        check_name(finding): {"helpUri": quote(source.url, safe=":/?#&=%+,;@")}
        for finding in review.findings
        for source in finding.sources
        if source.kind == "rule_page" and source.url
    }
    rules = [{"id": n, "shortDescription": _message(n), **pages.get(n, {})} for n in names]
    run = {
        "tool": {"driver": {"name": "cr-job", "rules": rules}},
        "invocations": [_invocation(review, say)],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, say) for finding in review.findings],
    }
    log = {"$schema": SCHEMA_URL, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False) + "\n"


def _invocation(review: Review, say: Wording) -> Json:
    headline, detail, _ = outcome(review)
    colon = say(": ")
    notifications: list[Json] = [{"level": "note", "message": _message(headline + colon + detail)}]
    for step in troubled_steps(review):
        level = "error" if step.status == "failed" else "warning"
        text = translated(step.name, say, "step") + colon + translated(step.cause, say)
        notifications.append({"level": level, "message": _message(text)})
    notifications += [
        {
            "level": "error" if file.status == "failed" else "note",
            "message": _message(say("not_reviewed") + colon + translated(file.reason, say)),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(file.path)}}],
        }
        for file in review.files
        if file.status != "reviewed"
    ]
    return {
        "executionSuccessful": review.status == "complete",
        "toolExecutionNotifications": notifications,
    }


def _result(finding: Finding, say: Wording) -> Json:
    place: Json = {"artifactLocation": _artifact(finding.file)}
    # The number of a removed line would point at other code in the file as it is now.
    if finding.side == "new":
        place["region"] = {"startLine": finding.line, "endLine": finding.end_line}
    result = {
        "ruleId": check_name(finding),
        "level": _LEVELS[finding.severity] if finding.gates("low") else "note",
        "message": _message(marked_message(finding, say)),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"cr-job/v1": finding.fingerprint},
        "properties": finding.model_dump(include=_PROPERTIES),
    }
    if finding.trace:
        result["relatedLocations"] = [_related(*entry, say) for entry in enumerate(finding.trace)]
    if finding.suggestion is not None and not obstacle(finding):
        change = {"artifactLocation": _artifact(finding.file), "replacements": [_fix(finding)]}
        result["fixes"] = [{"artifactChanges": [change]}]
    return result


def _related(index: int, snippet: Snippet, say: Wording) -> Json:
    place = {"artifactLocation": _artifact(snippet.file), "region": {"startLine": snippet.line}}
    label = translated(snippet.label, say, "label") or say("trace")
    return {"id": index, "physicalLocation": place, "message": _message(label)}


def _fix(finding: Finding) -> Json:
    # A region without columns stops before its last line's ending.
    region = {"startLine": finding.line, "endLine": finding.end_line}
    text = "".join(replacement_text(finding))
    if not text and excerpt_lines(finding)[finding.end_line].endswith("\n"):
        region |= {"endLine": finding.end_line + 1, "endColumn": 1}
    inserted = text.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")
    return {"deletedRegion": region, "insertedContent": {"text": inserted}}


def _artifact(path: str) -> Json:
    return {"uri": quote(path), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> Json:
    """Even plain SARIF text has placeholders, `{0}`, and links, `[text](target)`."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
