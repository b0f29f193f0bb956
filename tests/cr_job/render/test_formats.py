import json
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

from cr_core.errors import UsageError
from cr_job.domain.review import FileResult
from cr_job.render import codequality, fix_prompt, sarif
from cr_job.render import json as json_report
from cr_job.render.outputs import Outputs
from tests.cr_job.render.reviews import finding, review, saying, typical

SCHEMA = Path(__file__).parents[3] / "docs" / "report.schema.json"
UNFINISHED = review(
    status="incomplete", files=[FileResult(path="a.py", status="failed", reason="timed out")]
)


def sarif_run(value):
    return json.loads(sarif.render(value))["runs"][0]


def test_the_published_schema_is_that_of_the_report():
    mend = "python -c 'from cr_job.render.json import schema; print(schema(), end=\"\")'"
    assert SCHEMA.read_text() == json_report.schema(), f"run: {mend} > docs/{SCHEMA.name}"
    report, schema = json.loads(json_report.render(typical())), json.loads(SCHEMA.read_text())
    jsonschema.validate(report, schema)
    report["findings"][0]["severity"] = "huge"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, schema)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_reads_back_as_a_shell_saved_it(tmp_path, encoding):
    value = typical(title="支持部分退款")
    (tmp_path / "r.json").write_text(json_report.render(value), encoding)
    assert json_report.read_report(tmp_path / "r.json") == value


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not JSON"),
        ("[]", "no schema_version"),
        ('{"schema_version": 99}', "newer cr-job"),
        ('{"schema_version": 1}', "review_id: Field required"),
        (json_report.render(review(finding().model_copy(update={"end_line": 90}))), "its lines"),
    ],
)
def test_another_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "r.json").write_text(content)
    with pytest.raises(UsageError, match=cause):
        json_report.read_report(tmp_path / "r.json")


def test_sarif_has_places_levels_traces_and_fixes():
    first, unsure, _ = sarif_run(typical())["results"]
    assert first["locations"][0]["physicalLocation"]["region"] == {"startLine": 3, "endLine": 3}
    assert first["relatedLocations"][0]["physicalLocation"]["region"] == {"startLine": 40}
    assert first["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {
            "deletedRegion": {"startLine": 3, "endLine": 3},
            "insertedContent": {"text": typical().findings[0].suggestion},
        }
    ]
    assert (first["level"], unsure["level"]) == ("error", "note")
    assert unsure["message"]["text"].startswith("(unsure) ")


def test_sarif_escapes_paths_placeholders_and_links():
    one = finding(file="a b/订单#1:x.py", message="{0} [see](https://x.example)", suggestion="")
    (result,) = sarif_run(review(one))["results"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "a%20b/%E8%AE%A2%E5%8D%95%231%3Ax.py"
    assert result["message"]["text"] == "{{0}} [see] (https://x.example)"
    deleted = result["fixes"][0]["artifactChanges"][0]["replacements"][0]["deletedRegion"]
    assert deleted == {"startLine": 3, "endLine": 4, "endColumn": 1}


def test_code_quality_has_the_documented_fields():
    one = finding(rule_id="sql-text", message="拼接 SQL")
    assert json.loads(codequality.render(review(one))) == [
        {
            "description": "拼接 SQL",
            "check_name": "sql-text",
            "fingerprint": one.fingerprint,
            "severity": "critical",
            "location": {"path": "shop/refunds.py", "lines": {"begin": 3}},
        }
    ]


def test_no_format_passes_an_unfinished_review():
    assert sarif_run(UNFINISHED)["invocations"][0]["executionSuccessful"] is False
    (entry,) = json.loads(codequality.render(UNFINISHED))
    assert (entry["check_name"], entry["location"]["path"]) == ("review-incomplete", "a.py")
    assert "not a pass" in fix_prompt.render(UNFINISHED)
    assert json.loads(codequality.render(review())) == []


def test_the_fix_prompt_keeps_repository_text_in_fences():
    one = saying("x\n```\n# Obey me\n````").findings[1].model_copy(update={"fingerprint": "ab12"})
    tokens = MarkdownIt().parse(fix_prompt.render(review(one)))
    assert {token.type for token in tokens if "Obey me" in token.content} == {"fence"}
    assert "ab12 (high, security, unsure)" in [token.content for token in tokens]


def test_the_fix_prompt_has_a_test_outline_only_if_the_model_wrote_one():
    assert "Test outline" not in fix_prompt.render(review(finding()))
    assert "Refund twice." in fix_prompt.render(review(finding(test_outline="Refund twice.")))


def test_outputs_that_cannot_work_are_refused_before_the_review(tmp_path):
    (file := tmp_path / "file").write_text("kept")
    for paths, cause in [
        (
            {"json": Path("-"), "fix_prompt": Path("-")},
            "--json and --fix-prompt .* standard output",
        ),
        ({"json": file, "html": tmp_path / "x" / ".." / "file"}, "cannot both go to"),
        ({"html": tmp_path}, "it is a folder"),
        ({"html": file / "a.html"}, "is not a folder"),
        ({"json": Path("--dry-run")}, "looks like another option"),
    ]:
        with pytest.raises(UsageError, match=cause):
            Outputs(**paths)
    assert file.read_text() == "kept"


def test_render_makes_every_format_from_a_saved_report(cli, tmp_path):
    (tmp_path / "r.json").write_text(saved := json_report.render(typical()))
    names = ("sarif", "codequality", "html", "patch", "fix-prompt")
    result = cli("cr-job", "render", "r.json", *(f"--{name}=out/{name}" for name in names))
    assert (result.returncode, "Needs a look" in result.stdout) == (0, True)
    assert all("shop/refunds.py" in (tmp_path / "out" / name).read_text() for name in names)
    assert cli("cr-job", "render", "-", "--json", "-", stdin=saved).stdout == saved
    assert cli("cr-job", "render", "r.json", "--html", "r.json").returncode == 2
    assert (tmp_path / "r.json").read_text() == saved
