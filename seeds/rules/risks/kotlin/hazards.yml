- id: kt-sql-injection
  severity: high
  category: security
  language: kotlin
  skip_tests: true
  exclude: [migrations/, Migrations/]
  message:
    en: A parameter is joined into this SQL between quotes, so a quote in it changes the query (SQL injection).
    zh: 参数被直接拼进了 SQL 的引号之间，其中的引号会改变语句含义（SQL 注入）。
  fix:
    en: Put a placeholder in the SQL, and pass the value as a parameter.
    zh: 在 SQL 中使用占位符，把值作为参数传入。
  trigger: '''%?(?:\$|" ?\+)'
  utils:
    parameter:
      any: [kind: simple_identifier, kind: interpolated_identifier]
      pattern: $NAME
      inside:
        stopBy: {kind: function_declaration}
        has: {kind: function_value_parameters, has: {regex: ': ?String\??$', has: {pattern: $NAME}}}
        not: {regex: '(?i)escape|quote|sanitiz|\.replace\("''"|information_schema|sqlite_master|@(RequestParam|PathVariable)'}
  rule:
    regex: '(?is)^"+\s*(select\s.*\sfrom|update\s.*\sset|delete\s+from|insert\s+into)\s'
    any:
      - {kind: string_literal, has: {follows: {follows: {regex: '''%?$'}}, any: [matches: parameter, has: {matches: parameter}]}}
      - {kind: additive_expression, all: [has: {nthChild: 1, regex: '''%?"$'}, has: {nthChild: 2, matches: parameter}]}
  examples:
    bad:
      - "fun find(name: String) = db.query(\"SELECT * FROM users WHERE name = '$name'\")"
      - "fun find(name: String) = db.query(\"SELECT * FROM users WHERE name = '\" + name + \"'\")"
    good: "fun find(id: Long) = db.query(\"SELECT * FROM users WHERE id = '$id'\")"

- id: kt-return-in-finally
  severity: medium
  language: kotlin
  message:
    en: A `return` in `finally` discards any exception from the `try` block.
    zh: "`finally` 中的 `return` 会丢弃 `try` 块抛出的异常。"
  fix:
    en: Return after the `finally` block.
    zh: 把 `return` 移到 `finally` 块之后。
  trigger: \bfinally\b
  rule:
    kind: finally_block
    has: {has: {kind: jump_expression, regex: ^return}}
    not: {follows: {stopBy: end, regex: '^catch ?\(\w+: (Exception|Throwable)\)'}}
  examples:
    bad: try { pay() } finally { return true }
    good: try { return pay() } finally { close() }

- id: kt-bigdecimal-double
  severity: medium
  language: kotlin
  skip_tests: true
  message:
    en: "`BigDecimal($1)` keeps the binary error of the double, so it is not exactly $1."
    zh: "`BigDecimal($1)` 会保留 double 的二进制误差，结果并不精确等于 $1。"
  trigger: 'BigDecimal\(\d'
  regex: '\bBigDecimal\((\d+\.(?!(?:0|5|25|75|125)0*\))\d+)\)'
  unless: '^\s*(?://|/?\*)'
  rewrite: BigDecimal("$1")
  examples:
    bad: val rate = BigDecimal(0.1)
    fixed: val rate = BigDecimal("0.1")
    good: val half = BigDecimal(0.5)

- id: kt-string-identity
  severity: high
  language: kotlin
  message:
    en: "`===` and `!==` compare references, so an equal string may still count as different."
    zh: "`===` 和 `!==` 比较的是引用，内容相同的字符串也可能被判为不同。"
  trigger: '[=!]== ?"'
  pattern: [$A === $TEXT, $A !== $TEXT]
  constraints:
    TEXT: {kind: string_literal}
  rewrite: [$A == $TEXT, $A != $TEXT]
  examples:
    bad: val ok = state === "PAID"
    fixed: val ok = state == "PAID"
    good: val ok = state == "PAID"

- id: kt-self-assignment
  severity: medium
  language: kotlin
  skip_tests: true
  message:
    en: "`$NAME` is assigned to itself, which changes nothing; one side was probably meant to be something else."
    zh: "`$NAME` 被赋值给了它自己，没有任何效果，其中一侧很可能写错了。"
  trigger: ' = ([\w.]++)(?<=\s\1 = \1)(?:$| ?[;}])'
  # Setting one of these again redraws a view or tells its observers.
  unless: '(?i)(?:text|value|adapter|params|state|color|drawable|typeface|visibility|progress) ='
  rule:
    kind: assignment
    not: {inside: {stopBy: end, kind: setter}}
    regex: '^[\w.]+ = [\w.]+$'
    any:
      - all: [has: {nthChild: 1, regex: '^\w+$', has: {pattern: $NAME}}, has: {nthChild: 2, pattern: $NAME}]
      - all:
          - has: {nthChild: 2, pattern: $NAME, all: [has: {nthChild: 1, pattern: $OWNER}, has: {nthChild: 2, pattern: $MEMBER}]}
          - has: {nthChild: 1, has: {stopBy: end, pattern: $MEMBER, follows: {pattern: $OWNER}}}
  examples:
    bad: ["val copy = Order().apply { name = name }", "fun f() { order.name = order.name }"]
    good: ["fun f() { this.name = name }", "val copy = Order(name = name)"]
