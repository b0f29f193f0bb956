"""Rules on the code inside Vue, Svelte and MyBatis files."""

import pytest

from cr_core.git.trees import EmptyTree
from cr_job.engine.suggestions import with_sound_fixes
from cr_job.rules import apply_suppressions, run_rules
from tests.cr_job.rules.changes import commit, default_pack, findings_of, one_rule

FAULT = "if (total === NaN) reset()"
TEMPLATE = """<template>
  <!-- <script> 旧代码 -->
  <p title="<script>" :a="b > c">合计 😀 it's not total === NaN</p>
</template>
"""
MAPPER = '<?xml version="1.0"?>\n<mapper namespace="a.B">\n<select id="f">\n{}\n</select></mapper>'


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", ["vue", "svelte"])
@pytest.mark.parametrize(
    "script",
    [
        "<script>\n{}\n</script>",
        '<script type="text/ecmascript-6">\n{}\n</script>',
        '<script setup lang="ts" generic="T extends A<B>">\nconst a = <T>b\n{}\n</script>',
        "<script\n  lang='tsx'>\nconst a = (b: B) => <i>it's</i>\n{}\n</script>",
        '<script lang="ts">\nexport default 1\n</script>\n<script setup>\n{}\n</script>',
        "<p>文字</p><script>{}</script><p>字</p>",
    ],
)
def test_a_script_is_code_and_its_fix_keeps_the_markup(repo, script, suffix, ending):
    text = (TEMPLATE + script.format(FAULT) + "\n<style>a { b: c }</style>\n").replace("\n", ending)
    (finding,) = findings_of(default_pack(), repo, {f"A.{suffix}": text})
    line = text.split("\n")[finding.line - 1]
    assert FAULT in line
    assert finding.suggestion == line.replace("total === NaN", "Number.isNaN(total)")


@pytest.mark.parametrize(
    ("fields", "lines"),
    [
        ("regex: total", [3, 6]),
        ("regex: total, language: vue", [3, 6]),
        ("regex: total, language: typescript", [6]),
        ("regex: total, language: javascript", []),
        ("regex: total, language: svelte", []),
        ("pattern: reset(), language: vue", [6]),
        ("pattern: reset(), paths: ['*.vue']", [6]),
        ("pattern: reset(), language: javascript", []),
    ],
)
def test_a_team_rule_sees_what_its_language_names(repo, fields, lines):
    text = f'{TEMPLATE}<script lang="ts">\n{FAULT}\n</script>\n'
    assert [f.line for f in findings_of(one_rule(fields), repo, {"A.vue": text})] == lines


@pytest.mark.parametrize("below", ["", "a()\n" * 9])
def test_a_bare_hunk_of_a_script_is_code(repo, below):
    text = "<script>\n" + "a()\n" * 9 + "{}" + below + "</script>\n"
    files, _ = commit(repo, {"A.vue": text.format("")}, {"A.vue": text.format(FAULT + "\n")})
    assert [f.line for f in run_rules(default_pack(), files, EmptyTree()).findings] == [11]


def test_a_comment_in_the_script_suppresses(repo):
    text = "<script>\n// cr-ignore[js-compare-nan]: a test of the linter\n{}\n</script>\n"
    files, head = commit(repo, {"A.vue": text.format("a()")}, {"A.vue": text.format(FAULT)})
    found = run_rules(default_pack(), files, head).findings
    kept, suppressed, _ = apply_suppressions(found, files, head)
    assert (len(kept), len(suppressed)) == (0, 1)


@pytest.mark.parametrize(
    ("fix", "is_kept"), [("if (!total) reset()", True), ("if (!total {", False)]
)
def test_a_suggestion_must_leave_the_script_parsing(repo, fix, is_kept):
    files, head = commit(repo, None, {"A.vue": f"{TEMPLATE}<script>\n{FAULT}\n</script>\n"})
    (found,) = run_rules(default_pack(), files, head).findings
    (checked,) = with_sound_fixes([found.model_copy(update={"suggestion": fix})], head, False)
    assert (checked.suggestion == fix) == is_kept


@pytest.mark.parametrize(
    ("path", "text", "fires"),
    [
        ("sql/user.xml", MAPPER.format("where a = ${a}"), True),
        ("sql/user.xml", MAPPER.format("<!--\nwhere a = ${a}\n-->"), False),
        ("sql/user.xml", MAPPER.format("-- where a = ${a}"), False),
        ("pom.xml", "<project>\n<argLine>-Da=${a}</argLine></project>", False),
        ("logback.xml", "<configuration>\n<pattern>a='${a}'</pattern></configuration>", False),
        ("spring-dao.xml", '<beans xmlns="b">\n<value>a=${a}</value></beans>', False),
        ("A.kt", 'interface A {\n@Select("a where b = \\${b}")\nfun f(b: String): C\n}', True),
        ("A.kt", 'interface A {\n@Select("a where b = ${KIND}")\nfun f(): C\n}', False),
    ],
)
def test_pasted_values_are_flagged_only_in_mybatis_sql(repo, path, text, fires):
    assert bool(findings_of(default_pack(), repo, {path: text})) == fires
