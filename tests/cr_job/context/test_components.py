"""Callers and definitions in Vue and Svelte files."""

import pytest

from tests.cr_job.context.changes import (
    changed,
    code,
    context,
    filler,
    finding,
    labelled,
    surroundings,
    tracer,
)

MONEY = "export function formatPrice(cents: number) {\n  return cents / 100\n}\n"
GAP = "<br>\n" * 300


@pytest.mark.parametrize(
    ("path", "origin", "use", "is_shown"),
    [
        ("Cart.vue", "@/lib/money", "<p>合计 {{ formatPrice(total) }}</p>", True),
        ("Cart.vue", "./lib/money", '<Row :format="formatPrice" />', True),
        ("Cart.vue", "@/lib/money", "<script setup>\nformatPrice(1)\n</script>", True),
        ("Cart.svelte", "$lib/money", "<p>{#if a}{formatPrice({ a }.a)}{/if}</p>", True),
        ("Cart.vue", "@/lib/money", "<p>Call formatPrice(total)</p>", False),
        ("Cart.vue", "@/lib/money", "<!-- {{ formatPrice(total) }} -->", False),
        ("Cart.vue", "@/lib/money", "<p>{{ t('formatPrice(a)') }}</p>", False),
        ("Cart.vue", "other-package", "<p>{{ formatPrice(total) }}</p>", False),
    ],
)
def test_a_component_is_a_caller(repo, path, origin, use, is_shown):
    text = f"<script lang=\"ts\">\nimport {{ formatPrice }} from '{origin}'\n</script>\n{use}\n"
    change = changed(repo, {"src/lib/money.ts": MONEY, f"src/{path}": text}, "r)", "r, unit)")
    shown = [one for one in surroundings(change).related if one.file.endswith(path)]
    assert ("formatPrice" in code(shown)) == is_shown


def test_a_changed_function_is_whole_with_what_it_calls(repo):
    text = (
        f"<template>\n{GAP}</template>\n<script setup lang='ts'>\n"
        f"import {{ formatPrice }} from './money'\nfunction show(total: number) {{\n"
        f"{filler(12)}  return total\n}}\n</script>\n"
    )
    change = changed(repo, {"A.vue": text, "money.ts": MONEY}, "n total", "n formatPrice(total)")
    shown = context(change)
    assert "function show" in code(shown) and "import { formatPrice }" in code(shown)
    assert labelled(shown, "defines formatPrice") == [("money.ts", MONEY.strip())]


def test_an_option_is_used_by_its_template_and_its_parent_but_no_namesake(repo):
    def component(markup, imports, member):
        script = f"{imports}\nexport default {{\n  methods: {{\n    {member}\n  }}\n}}"
        return f"<template>\n{markup}\n{GAP}</template>\n<script>\n{script}\n</script>\n"

    files = {
        "Form.vue": component('<a @click="open" />', "", "open(id) {\n      load(id)\n    }"),
        "Page.vue": component("", "import Form from './Form'", "f() { this.$refs.form.open(1) }"),
        "Other.vue": component('<a @click="open(2)" />', "", "f() { this.open(3) }"),
    }
    shown = surroundings(changed(repo, files, "open(id)", "open(id, mode)")).related
    assert {one.file for one in shown} == {"Form.vue", "Page.vue"}


def test_a_mixin_is_called_by_the_components_that_import_it(repo):
    user = "<script>\n{}\nexport default {{ created() {{ this.loadRows(1) }} }}\n</script>\n"
    files = {
        "list.js": "export const list = {\n  methods: {\n    loadRows(page) {\n    }\n  }\n}\n",
        "A.vue": user.format("import { list } from './list'"),
        "B.vue": user.format(""),
    }
    shown = surroundings(changed(repo, files, "(page)", "(page, size)")).related
    assert [one.file for one in shown] == ["A.vue"]


@pytest.mark.parametrize(
    ("suffix", "props", "tag"),
    [
        ("vue", "const props = defineProps<{\n  userId: number\n}>()", '<user-card\n:id="1" />'),
        ("vue", "export default {\n  props: {\n    userId: Number\n  }\n}", '<usercard :id="1" />'),
        ("svelte", "\tlet { userId } = $props()", "<UserCard on={() => go()}\nid={1} />"),
        ("svelte", "\texport let userId", "<UserCard id={1} />"),
    ],
)
def test_props_and_the_tags_that_set_them_show_each_other(repo, suffix, props, tag):
    page = "<script>\nimport UserCard from '{}'\n</script>\n{}\n"
    child = {f"src/ui/UserCard.{suffix}": f'<script lang="ts">\n{props}\n</script>\n'}
    parent = {f"src/pages/A.{suffix}": page.format(f"@/ui/UserCard.{suffix}", tag)}
    namesake = {f"src/pages/B.{suffix}": page.format("a-library", tag)}
    shown = context(changed(repo, child | parent | namesake, "userId", "ownerId"))
    assert labelled(shown, "uses UserCard") == [(*parent, tag)]
    shown = context(changed(repo, parent | child, "1", "2"))
    assert "userId" in labelled(shown, "declares UserCard")[0][1]


def test_the_template_gets_the_declarations_of_an_indented_script(repo):
    text = f"<script>\n\tlet unitPrice = 5\n</script>\n{GAP}<p>{{total}}</p>\n"
    assert "unitPrice = 5" in code(context(changed(repo, {"A.svelte": text}, "total", "unitPrice")))


def test_a_finding_in_the_template_is_traced_with_the_lines_around_it(repo):
    text = '<template>\n<div v-if="user">\n<p>{{ a }}</p>\n</div>\n</template>\n'
    change = changed(repo, {"A.vue": text}, "{{ a }}", "{{ user.name }}")
    (trace,) = tracer(change).trace([finding(change, "user.name")], 900)
    assert "v-if" in code(trace)
