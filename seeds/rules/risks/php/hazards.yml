- id: php-sql-injection
  severity: high
  category: security
  language: php
  skip_tests: true
  exclude: [migrations/, Migrations/]
  message:
    en: A parameter is joined into this SQL between quotes, so a quote in it changes the query (SQL injection).
    zh: 参数被直接拼进了 SQL 的引号之间，其中的引号会改变语句含义（SQL 注入）。
  fix:
    en: Put a placeholder in the SQL, and pass the value as a parameter.
    zh: 在 SQL 中使用占位符，把值作为参数传入。
  trigger: '''%?(?:\{?\$|" ?\. ?\$)'
  rule:
    kind: variable_name
    pattern: $NAME
    all:
      - follows: {regex: '^[{.]$|''%?$'}
      - any: [follows: {regex: '''%?$'}, follows: {follows: {regex: '''%?"?$'}}]
      - inside:
          stopBy: {not: {any: [kind: encapsed_string, kind: binary_expression]}}
          any: [kind: encapsed_string, kind: binary_expression]
          regex: '(?is)^"\s*(select\s.*\sfrom|update\s.*\sset|delete\s+from|insert\s+into)\s'
      - inside:
          stopBy: end
          any: [kind: function_definition, kind: method_declaration]
          has: {field: parameters, has: {has: {field: name, pattern: $NAME}, not: {regex: '^\??(int|float|bool) '}}}
          not: {regex: '(?i)escape|quote|sanitiz|addslashes|intval|\(int\)|information_schema'}
  examples:
    bad:
      - <?php function find($name) { return query("SELECT * FROM users WHERE name = '$name'"); }
      - <?php function find($name) { return query("SELECT * FROM users WHERE name = '" . $name . "'"); }
    good: <?php function find(int $id) { return query("SELECT * FROM users WHERE id = '$id'"); }

- id: php-position-as-boolean
  severity: medium
  language: php
  skip_tests: true
  message:
    en: A match at the very start gives 0, which this test takes for "not found".
    zh: 在开头匹配到时返回 0，这个判断会把它当作“没有找到”。
  fix:
    en: Compare with `=== false` or `!== false`.
    zh: 改用 `=== false` 或 `!== false` 比较。
  trigger: 'strr?i?pos|array_search'
  rule:
    kind: function_call_expression
    regex: '^(strr?i?pos|array_search)\('
    inside: {any: [{kind: unary_op_expression, regex: ^!}, {kind: binary_expression, regex: '(?i)\) ?[=!]= ?(false|true)$'}]}
  examples:
    bad: ["<?php if (!strpos($tags, $tag)) { add(); }", "<?php if (strpos($tags, $tag) == false) { add(); }"]
    good: <?php if (strpos($tags, $tag) === false) { add(); }

- id: php-request-included
  severity: critical
  category: security
  language: php
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and names the file to include, so with `../` any caller can run other files."
    zh: "`$VALUE` 来自请求却决定了要包含的文件，调用方可借助 `../` 执行其他文件。"
  fix:
    en: Choose the file from a fixed list.
    zh: 从固定的列表中选择文件。
  trigger: '\b(?:include|require)(?:_once)?\b.*\$_'
  rule:
    any: [kind: include_expression, kind: include_once_expression, kind: require_expression, kind: require_once_expression]
    has:
      stopBy: {not: {any: [kind: binary_expression, kind: encapsed_string, kind: parenthesized_expression]}}
      kind: subscript_expression
      regex: '^\$_(GET|POST|REQUEST|COOKIE)\['
      pattern: $VALUE
  examples:
    bad: ["<?php include $_GET['page'] . '.php';", '<?php require_once("pages/$_GET[page]");']
    good: <?php include 'pages/' . basename($_GET['page']);
