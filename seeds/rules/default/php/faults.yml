- id: php-result-discarded
  severity: medium
  language: php
  skip_tests: true
  message:
    en: "`$FUNCTION` returns a new value and changes nothing, and its result is thrown away."
    zh: "`$FUNCTION` 只返回新值、不修改原值，而返回值被丢弃了，这一行没有效果。"
  fix:
    en: Assign the result.
    zh: 把返回值赋给变量。
  trigger: '(?<=^\s*|[){;] |php )(?:[lr]?trim|str\w+|substr|html\w+|addslashes|preg_replace|array_\w+|round|intval|sprintf)\('
  rule:
    kind: function_call_expression
    has:
      field: function
      pattern: $FUNCTION
      regex: '^([lr]?trim|strto(lower|upper)|str_i?replace|substr|strip_tags|html(specialchars|entities)|addslashes|preg_replace|array_(merge|unique|reverse|values|slice|diff)|round|intval|sprintf)$'
    # The number of replacements comes back by reference, and the `e` flag of old runs code.
    not: {any: [{regex: '^\w+_i?replace', has: {kind: arguments, has: {nthChild: 4}}}, regex: '^preg.*[/@#~][a-z]*e[a-z]*["''],']}
    inside: {kind: expression_statement, regex: ;$, not: {follows: {regex: '^_:$'}}}
  examples:
    bad: [<?php trim($name);, "<?php array_merge($rows, $more);"]
    good: [<?php $name = trim($name);, <?php sort($rows);, "<?php str_replace('a', 'b', $text, $found);", "<b><?= trim($name); ?></b>"]

- id: php-self-assignment
  severity: medium
  language: php
  skip_tests: true
  message:
    en: "`$NAME` is assigned to itself, which changes nothing; one side was probably meant to be something else."
    zh: "`$NAME` 被赋值给了它自己，没有任何效果，其中一侧很可能写错了。"
  trigger: '= (\$[\w>-]++);(?<=\s\1 += \1;)'
  rule:
    kind: assignment_expression
    all:
      - has: {field: left, pattern: $NAME}
      - has: {field: right, pattern: $NAME}
    # As all of a branch, it only says "leave it as it is".
    inside:
      kind: expression_statement
      not: {follows: {regex: '@(\w+-)?var '}}  # there it gives an analyser the type
      inside: {kind: compound_statement, inside: {any: [kind: method_declaration, kind: function_definition]}}
  examples:
    bad: <?php function setName($name) { $name = $name; }
    good:
      - <?php function setName($name) { $this->name = $name; }
      - <?php function f() { if ($blank) { $name = NONE; } else { $name = $name; } }

- id: php-null-then-dereference
  severity: high
  language: php
  message:
    en: "`$NAME` is dereferenced exactly when it is null; `&&` and `||` are probably swapped."
    zh: "恰好在 `$NAME` 为空时对它解引用，`&&` 和 `||` 很可能写反了。"
  trigger: '(?:!|is_null\()(\$[\w>-]++)\)? ?(?:&&|\|\|) ?!?\1->'
  rule:
    kind: binary_expression
    regex: '^((!\$[\w>-]+|is_null\(\$[\w>-]+\)) ?&&|!is_null\(\$[\w>-]+\) ?\|\|)'
    all:
      - has: {field: left, not: {kind: binary_expression}, has: {stopBy: end, regex: ^\$, not: {kind: argument}, pattern: $NAME}}
      - has: {field: right, has: {stopBy: end, pattern: $NAME, precedes: {regex: ^->$}}, not: {regex: '\?\?'}}
  examples:
    bad: ["<?php if (!$user && $user->active) { greet(); }", "<?php if (is_null($user) && $user->isActive()) { greet(); }"]
    good: <?php if (!$user || $user->active) { greet(); }

- id: php-or-constant
  severity: high
  language: php
  message:
    en: "`$C` alone is always true: it is not compared with anything."
    zh: "`$C` 并没有参与比较，这个条件恒为真。"
  fix:
    en: Compare both values, or use `in_array`.
    zh: 两个值都要比较，或改用 `in_array`。
  trigger: '==.*(?:\|\||\bor) ?["''1-9]'
  rule:
    kind: binary_expression
    all:
      - has: {field: operator, regex: '^(\|\||or)$'}
      - has: {field: left, has: {field: operator, regex: '^===?$'}}
      - has: {field: right, pattern: $C, regex: '^([1-9]\d*|''[^''0][^'']*''|"[^"$0][^"$]*")$'}
  examples:
    bad: <?php if ($state == 'paid' || 'sent') { ship(); }
    good: <?php if ($state == 'paid' || 'sent' == $state) { ship(); }

- id: php-date-format
  severity: high
  language: php
  skip_tests: true
  message:
    en: "This format mixes up its letters: `m` is the month, `i` the minutes and `Y` the whole year, each written once."
    zh: "这个格式用错了字母：`m` 是月份，`i` 是分钟，`Y` 是四位年份，且各只写一次。"
  trigger: '[Hh]:m|(?i:yyyy)|o-m'
  regex: '(?:\b(?:gm)?date|->format|createFromFormat)\(\s*["''](?:[\w/ .\\-]*\b[Hh]:m\b|(?i:yyyy)[-/]|o-m-d)'
  unless: '^\s*(?://|/?\*|#)'
  examples:
    bad: ["$at = date('Y-m-d H:m:s');", "$day = $paid->format('YYYY-MM-DD');"]
    good: ["$at = date('Y-m-d H:i:s');", "$week = date('o-W');"]

- id: php-format-without-specifier
  severity: medium
  language: php
  skip_tests: true
  message:
    en: "`sprintf` fills `%s` and not `{}`, so its arguments are left out."
    zh: "`sprintf` 只替换 `%s`，不替换 `{}`，参数不会出现在结果中。"
  trigger: 'printf\(["''][^%\n]*\{\d?\}'
  rule:
    kind: function_call_expression
    regex: '^s?printf\((''[^''%]*\{\d?\}[^''%]*''|"[^"%$]*\{\d?\}[^"%$]*"),'
  examples:
    bad: <?php $text = sprintf('no order {}', $id);
    good: <?php $text = sprintf('no order %s in {}', $id);

- id: php-text-added
  severity: high
  language: php
  message:
    en: "`+` adds numbers, so with this text it throws a `TypeError`, or before PHP 8 loses the text."
    zh: "`+` 是数值加法，用于这段文本会抛出 `TypeError`；在 PHP 8 之前则会丢失文本。"
  fix:
    en: Join text with `.`.
    zh: 拼接文本应使用 `.`。
  trigger: '["''] ?\+ ?\$|\$[\w>\[\]''-]+ ?\+=? ?["'']'
  rule:
    any: [kind: binary_expression, kind: augmented_assignment_expression]
    all:
      - has: {field: operator, regex: '^\+=?$'}
      - has: {any: [kind: string, kind: encapsed_string], regex: '^.\s*[^\s\d$\{.+''"-]'}
      - not: {inside: {stopBy: end, kind: ERROR}}
  examples:
    bad: ["<?php throw new Exception('no order ' + $id);", "<?php $html += '</ul>';"]
    good: ["<?php $total = $count + '1';", "<?php $script = 'a' . '+' . $b;", "<script>show('no order ' + $id)</script><?php ?>"]

- id: php-debug-dump
  severity: medium
  language: php
  skip_tests: true
  message:
    en: A `dd` call was left in; it prints its arguments and ends the request.
    zh: 遗留了 `dd` 调用，它会打印参数并终止请求。
  trigger: '\bdd\('
  rule:
    kind: function_call_expression
    regex: ^dd\(
    inside:
      kind: expression_statement
      not:
        inside:
          stopBy: end
          any: [kind: if_statement, kind: function_definition, kind: method_declaration]
          regex: '(?i)^[^{]*(debug|dump|\bdd)'
  examples:
    bad: <?php dd($order);
    good: ["<?php if ($debug) { dd($order); }", <?php $query->add($order);]
