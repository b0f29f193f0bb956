"""The JSON report: the Review itself, which every later release can read back."""

import json
from pathlib import Path

from pydantic import ValidationError

from cr_core.errors import UsageError, explain
from cr_core.files.io import read_bytes
from cr_job.domain.review import SCHEMA_VERSION, Review
from cr_job.render.listing import excerpt_of


def render(review: Review) -> str:
    return review.model_dump_json(indent=2) + "\n"


def read_report(path: Path) -> Review:
    problem = f"{path} is not a report from `cr-job review --json`"
    try:
        data = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{problem}: it is not JSON: {error}") from None
    version = data.get("schema_version") if isinstance(data, dict) else None
    if not isinstance(version, int):
        raise UsageError(f"{problem}: it has no schema_version")
    if version > SCHEMA_VERSION:
        raise UsageError(f"{path} has format {version}, from a newer cr-job; upgrade to read it")
    try:
        review = Review.model_validate(data)
    except ValidationError as error:
        raise UsageError(f"{problem}: {explain(error)[:500]}") from None
    for finding in review.findings:
        excerpt = excerpt_of(finding)
        last = excerpt.line + excerpt.code.count("\n")
        if not excerpt.line <= finding.line <= finding.end_line <= last:
            raise UsageError(f"{problem}: a finding in {finding.file} lacks the code of its lines")
    return review


def schema() -> str:
    """The text of docs/report.schema.json."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Review.model_json_schema(mode="serialization"), indent=2) + "\n"
