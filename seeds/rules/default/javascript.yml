- id: js-compare-nan
  severity: high
  language: &languages [javascript, typescript]
  message:
    en: Nothing equals `NaN`, not even `NaN`, so this comparison always gives the same answer.
    zh: 任何值都不等于 `NaN`（包括它自己），这个比较的结果是恒定的。
  trigger: '= ?NaN\b'
  pattern: [$A === NaN, $A == NaN, $A !== NaN, $A != NaN]
  rewrite: [Number.isNaN($A), Number.isNaN($A), "!Number.isNaN($A)", "!Number.isNaN($A)"]
  examples:
    bad: [if (total === NaN) fail(), if (total !== NaN) pay()]
    fixed: [if (Number.isNaN(total)) fail(), if (!Number.isNaN(total)) pay()]
    good: let total = NaN

- id: js-impossible-typeof
  severity: high
  language: *languages
  message:
    en: "`typeof` never gives `$TYPE`, so this comparison always gives the same answer."
    zh: "`typeof` 不会返回 `$TYPE`，这个比较的结果是恒定的。"
  trigger: 'typeof [^=\n]+={1,3} ?(?:undefined|null|["''](?!(?:undefined|object|boolean|number|string|function|symbol|bigint|unknown)["'']))'
  pattern: [typeof $A === $TYPE, typeof $A !== $TYPE, typeof $A == $TYPE, typeof $A != $TYPE]
  constraints:
    TYPE:
      any: [kind: string, kind: undefined, kind: "null"]
      not: {regex: "^.(undefined|object|boolean|number|string|function|symbol|bigint|unknown).$"}
  examples:
    bad: [if (typeof rows === "array") show(), if (typeof user !== undefined) greet()]
    good: if (typeof user !== "undefined") greet()

- id: js-compare-new-object
  severity: high
  language: *languages
  message:
    en: Objects are compared by identity and this one is new, so it is never identical to the other side.
    zh: 对象按引用比较，而这里是新建的对象，永远不会与另一侧全等。
  fix:
    en: Test `.length`, or `Object.keys(...).length`.
    zh: 改为判断 `.length` 或 `Object.keys(...).length`。
  trigger: '[=!]= ?(?:\[\]|\{\})'
  unless: '\.length\b'
  pattern: [$A === $B, $A !== $B]
  constraints:
    B: {any: [kind: array, kind: object]}
  examples:
    bad: if (rows === []) hide()
    good: [if (rows.length === 0) hide(), 'if (rows === [] || !rows.length) hide()']

- id: js-negated-operand
  severity: high
  language: *languages
  message:
    en: "`!` applies to `$A` alone, so this tests a boolean instead of negating the test."
    zh: "`!` 只作用于 `$A`，这里检查的是一个布尔值，而不是对整个判断取反。"
  trigger: '![\w."''\[\]]+ in(?:stanceof)? '
  pattern: ["!$A in $B", "!$A instanceof $B"]
  rewrite: ["!($A in $B)", "!($A instanceof $B)"]
  examples:
    bad: if (!key in prices) fail()
    fixed: if (!(key in prices)) fail()
    good: if (!(key in prices)) fail()

- id: js-or-constant
  severity: high
  language: *languages
  message:
    en: "`|| $C` is always true here: it is not compared with `$A`."
    zh: "`|| $C` 并没有与 `$A` 比较，这个条件恒为真。"
  trigger: 'if ?\(.*==.*\|\| ?["''1-9]'
  pattern: [$A === $B || $C, $A == $B || $C]
  constraints:
    C: {any: [kind: string, kind: number], not: {regex: "^(0|''|\"\")$"}}
  rule:
    inside: {kind: parenthesized_expression, inside: {kind: if_statement}}
  rewrite: [$A === $B || $A === $C, $A == $B || $A == $C]
  examples:
    bad: if (state === "paid" || "sent") ship()
    fixed: if (state === "paid" || state === "sent") ship()
    good: if (state === "paid" || "sent" === state) ship()

- id: js-result-discarded
  severity: medium
  language: *languages
  skip_tests: true
  message:
    en: "`$METHOD` returns a new value and changes nothing, and its result is thrown away."
    zh: "`$METHOD` 只返回新值、不修改原值，而返回值被丢弃了，这一行没有效果。"
  fix:
    en: Assign the result.
    zh: 把返回值赋给变量。
  trigger: '(?<=^\s*[\w.]+)\.(?:trim|toLowerCase|toUpperCase|toFixed|concat|substring|replace(?:All)?)\(.*\);?$'
  pattern: $VALUE.$METHOD($$$)
  rule:
    regex: &discarded '^[\w.]+\.((trim|toLowerCase|toUpperCase)\(\)|(toFixed|concat|substring)\([^()]*\)|replace(All)?\(/.*/\w*, *["''][^"'']*["'']\));?$'
    inside:
      kind: expression_statement
      # Ending at the next such statement keeps the search linear in a file that is full of them.
      precedes: {stopBy: end, any: [regex: *discarded, has: {stopBy: end, pattern: $VALUE}]}
  constraints:
    VALUE: {not: {regex: ^this$}}
  examples:
    bad: ["name.trim()\nsave(name)", "name.replace(/-/g, '')\nsave(name)"]
    good: ["name = name.trim()\nsave(name)", "router.replace('/home')\nwatch(router)"]

- id: js-map-parseint
  severity: high
  language: *languages
  message:
    en: "`map` passes the index as the radix of `parseInt`, so items after the first are misread."
    zh: "`map` 会把下标当作进制传给 `parseInt`，从第二个元素起结果就是错的。"
  trigger: '\.map\(parseInt\)'
  pattern: $ITEMS.map(parseInt)
  rewrite: $ITEMS.map((text) => parseInt(text, 10))
  examples:
    bad: ids = parts.map(parseInt)
    fixed: ids = parts.map((text) => parseInt(text, 10))
    good: ids = parts.map(Number)

- id: js-debugger
  severity: medium
  language: *languages
  message:
    en: A `debugger` statement was left in.
    zh: 遗留了 `debugger` 语句。
  trigger: '\bdebugger\b'
  rule:
    kind: debugger_statement
    not:
      any:
        - follows: {kind: comment, regex: eslint|lint-ignore|biome-ignore}
        # A hook, or a trap that is all of its branch, is there on purpose.
        - inside: {inside: {regex: '(?i)^[^{]*(debug|dbg|break|assert)[^{]*\{', not: {kind: program}}}
        - inside: {regex: '^\{\s*debugger;?\s*\}$', inside: {any: [kind: if_statement, kind: else_clause, kind: catch_clause]}}
    inside: {any: [kind: statement_block, kind: program]}
  unless: eslint
  rewrite: ""
  examples:
    bad: "pay()\ndebugger;\nship()"
    fixed: "pay()\nship()"
    good:
      - const name = "debugger"
      - function dbgBreak(value) { debugger; return value }
      - if (lost) { debugger }

- id: js-focused-test
  severity: medium
  language: *languages
  message:
    en: "`.only` was left in, so the other tests are skipped."
    zh: 遗留了 `.only`，其他测试都会被跳过。
  trigger: '\.only\('
  regex: '(?<=^\s*(?:describe|it|test))\.only(?=\()'
  rewrite: ""
  examples:
    bad: it.only("pays", () => {})
    fixed: it("pays", () => {})
    good: it("pays only once", () => {})

- id: js-request-executed
  severity: critical
  category: security
  language: *languages
  skip_tests: true
  message:
    en: Data from the request is run as code or as a shell command, so any caller can take over the server.
    zh: 请求中的数据被当作代码或 shell 命令执行，调用方可借此控制服务器。
  fix:
    en: Parse it with `JSON.parse`, or give `execFile` the arguments as a list.
    zh: 改用 `JSON.parse` 解析；执行命令时用 `execFile` 以数组传参。
  trigger: '(?:eval|exec|execSync)\(.*\.(?:query|body|params)\b'
  pattern: [$RUN($INPUT), "$RUN($INPUT, $$$)"]
  constraints:
    RUN: {regex: '^(eval|((cp|child_process|childProcess)\.)?exec(Sync)?)$'}
    INPUT: {regex: '\b(req|request|ctx)\.(query|body|params)\b'}
  examples:
    bad: ["total = eval(req.query.sum)", "exec(`ping ${req.query.host}`, done)"]
    good: match = pattern.exec(req.query.host)
