- id: kt-exception-not-thrown
  severity: high
  language: kotlin
  skip_tests: true
  message:
    en: The exception is created but not thrown, so execution carries on.
    zh: 异常只是被创建而没有抛出，程序会继续往下执行。
  trigger: '(?<=^\s*|[){] )[A-Z]\w*(?:Exception|Error)\(|(?<=^\s*|[){] )Exception\('
  utils: &statement-utils
    # The last expression of a lambda, a `when` or an `if` with an `else` may be its value.
    is-discarded:
      any:
        - matches: is-followed
        - inside: {kind: statements, inside: {any: [kind: function_body, matches: valueless-body, {kind: catch_block, inside: {matches: is-followed}}]}}
        - inside: {matches: valueless-body}
    is-followed: {inside: {kind: statements}, precedes: {stopBy: end, not: {regex: '^(//|/\*|[;.?:&|+-])'}}}
    valueless-body:
      kind: control_structure_body
      inside: {any: [kind: for_statement, kind: while_statement, {kind: if_expression, not: {has: {regex: ^else$}}}]}
  rule:
    kind: call_expression
    pattern: $CREATION
    has: {kind: simple_identifier, regex: '^([A-Z]\w*Exception|Exception|(Assertion|NotImplemented)Error)$'}
    matches: is-discarded
  rewrite: throw $CREATION
  examples:
    bad: if (total < 0) IllegalStateException("negative")
    fixed: if (total < 0) throw IllegalStateException("negative")
    good:
      - order.orElseThrow { IllegalStateException("no order") }
      - val error = if (late) { TimeoutException() } else { IOException() }

- id: kt-result-discarded
  severity: medium
  language: kotlin
  skip_tests: true
  message:
    en: This call returns a new value and changes nothing, and its result is thrown away.
    zh: 这个调用只返回新值、不修改原值，而返回值被丢弃了，这一行没有效果。
  fix:
    en: Assign the result.
    zh: 把返回值赋给变量。
  trigger: '(?<=(?:^\s*|[){] )[\w.?!]+)\.(?:trim|(?:to)?(?i:lower|upper)|substring|re(?:move[PS]|place|versed)|sorted|distinct|plus|minus|setScale|copy)'
  utils: *statement-utils
  rule:
    kind: call_expression
    regex: >-
      (?x)^[\w.?!]+\.( (trim|lowercase|uppercase|to(Lower|Upper)Case|sorted|sortedDescending|reversed|distinct)\(\)
      | (substring\w*|remove(Prefix|Suffix)|(plus|minus)[A-Z]\w+s)\([^()]*\) | setScale\(\d[^()]*Round[^()]*\)
      | replace\("[^"]*",\ ?"[^"]*"\) | copy\(\w+\ =\ [^()]*\) | sortedBy(Descending)?\ ?\{[^{}]*\} )$
    matches: is-discarded
    # An object that was just constructed may have a `trim` of its own, which changes it.
    not:
      regex: trim\(\)$
      has: {has: {nthChild: 1, pattern: $OWNER}}
      follows: {stopBy: {not: {regex: ^//}}, regex: '= [A-Z]\w*\(', has: {has: {pattern: $OWNER}}}
  examples:
    bad: ["fun f() {\n  name.trim()\n  save(name)\n}", "fun f() {\n  orders.sortedBy { it.id }\n}"]
    good: ["val names = rows.map {\n  it.trim()\n}", "fun f() {\n  orders.sortBy { it.id }\n}"]

- id: kt-comparison-discarded
  severity: high
  language: kotlin
  skip_tests: true
  message:
    en: This compares `$A` and throws the answer away; an assignment or an assertion was probably meant.
    zh: 这里只是比较了 `$A` 并丢弃结果，本意很可能是赋值或断言。
  trigger: '(?<=^[ \t]+[\w.?\[\]]+) == [\w."-]+$'
  utils: *statement-utils
  pattern: $A == $_
  rule: {matches: is-discarded}
  examples:
    bad: "if (paid) {\n  order.state == SENT\n}"
    good: "val sent = orders.filter {\n  it.state == SENT\n}"

- id: kt-empty-if
  severity: high
  language: kotlin
  message:
    en: The `;` ends this `if`, so what follows runs whatever the condition.
    zh: 这个 `;` 已经结束了 `if`，后面的代码无论条件是否成立都会执行。
  fix:
    en: Remove the `;`.
    zh: 删除这个 `;`。
  trigger: 'if ?(\((?:[^()\n]++|(?1))*+\)) ?;'
  rule: {kind: if_expression, regex: ;$, not: {has: {kind: control_structure_body}}}
  examples:
    bad: "if (paid);\nship()"
    good: if (paid) ship();

- id: kt-regex-as-text
  severity: high
  language: kotlin
  message:
    en: Unlike Java's, this function takes a string as plain text, so it looks for the backslash itself.
    zh: 与 Java 不同，这个函数把字符串当作普通文本，查找的是反斜杠本身。
  fix:
    en: Add `.toRegex()`, or drop the escape.
    zh: 加上 `.toRegex()`，或去掉转义。
  trigger: '\("\\\\'
  regex: '\.(?:split\("\\\\(?:[.|]|[sdW][+*]?)"|replace\("\\\\[sdDW][+*]")[,)]'
  unless: '^\s*(?://|/?\*)'
  examples:
    bad: [val parts = version.split("\\."), 'val line = text.replace("\\s+", " ")']
    good: [val parts = version.split("."), val words = text.split("\\s+".toRegex())]

- id: kt-remove-while-iterating
  severity: high
  language: kotlin
  message:
    en: "Removing from `$ITEMS` inside a loop over it throws `ConcurrentModificationException`."
    zh: "遍历 `$ITEMS` 时删除元素，会抛出 `ConcurrentModificationException`。"
  fix:
    en: Use `removeAll { ... }` or an `Iterator`.
    zh: 改用 `removeAll { ... }` 或 `Iterator`。
  trigger: '\.remove\(\w+\)'
  pattern: $ITEMS.remove($ITEM)
  rule:
    all:
      - inside:
          stopBy: {kind: function_declaration}
          any:
            - kind: for_statement
              has: {kind: variable_declaration, has: {pattern: $ITEM}}
              all: [has: {pattern: $ITEMS}]
            - kind: call_expression
              regex: '^[\w.]+\.forEach ?\{'
              has: {kind: navigation_expression, has: {pattern: $ITEMS}}
          not: {regex: '\b(break|return)([^@\w]|$)'}
      - not: {inside: {stopBy: end, kind: source_file, regex: 'Concurrent|CopyOnWrite|Blocking'}}
  examples:
    bad: ["for (order in orders) { if (order.paid) orders.remove(order) }", "orders.forEach { if (it.paid) orders.remove(it) }"]
    good: ["for (order in orders) { orders.remove(order); break }", "orders.toList().forEach { orders.remove(it) }"]

- id: kt-private-transactional
  severity: high
  language: kotlin
  message:
    en: Spring's proxy cannot intercept a private function, so this annotation has no effect.
    zh: Spring 代理无法拦截 private 函数，这个注解不会生效。
  fix:
    en: Put it on a public function that is called from another bean.
    zh: 把注解放到由其他 Bean 调用的 public 函数上。
  trigger: '@(?:Transactional|Async|Cacheable)\b'
  rule:
    kind: annotation
    regex: ^@(Transactional|Async|Cacheable)\b
    inside: {kind: modifiers, has: {regex: ^private$}, inside: {kind: function_declaration}}
  examples:
    bad: "class A {\n@Transactional\nprivate fun pay() {}\n}"
    good: "class A {\n@Transactional\nfun pay() {}\n}"

- id: kt-format-without-specifier
  severity: medium
  language: kotlin
  skip_tests: true
  message:
    en: "`format` fills `%s` and not `{}`, so its arguments are left out."
    zh: "`format` 只替换 `%s`，不替换 `{}`，参数不会出现在结果中。"
  trigger: '\{\d?\}.*format\(|format\(.*\{\d?\}'
  rule:
    kind: call_expression
    regex: '^(String\.format\("[^"%$]*\{\d?\}[^"%$]*",|"[^"%$]*\{\d?\}[^"%$]*"\.format\()'
  examples:
    bad: ['val text = String.format("no order {}", id)', 'val text = "no order {0}".format(id)']
    good: 'val text = "no order %s in {}".format(id)'

- id: kt-recursive-property
  severity: high
  language: kotlin
  message:
    en: "The accessor of `$NAME` uses `$NAME` itself, so it calls itself until the stack overflows."
    zh: "`$NAME` 的访问器又使用了 `$NAME` 自身，会无限递归直至栈溢出。"
  fix:
    en: Use `field`.
    zh: 改用 `field`。
  trigger: 'get\(\) = (?:this\.)?\w+$|\w = value\b'
  utils:
    # Not an extension: there the name may be a member of the receiver.
    declares:
      kind: property_declaration
      has: {kind: variable_declaration, has: {kind: simple_identifier, pattern: $NAME}, not: {follows: {regex: ^\.$}}}
  rule:
    all:
      - any: [kind: getter, kind: setter]
      # In an object that a function makes, the name may be that function's parameter.
      - not: {inside: {stopBy: end, any: [kind: object_literal, kind: function_body, kind: lambda_literal]}}
      - any: [inside: {matches: declares}, follows: {stopBy: {kind: property_declaration}, matches: declares}]
      - has:
          kind: function_body
          any:
            - has: {pattern: $NAME}
            - has: {kind: statements, has: {kind: assignment, has: {nthChild: 1, regex: '^(this\.)?\w+$', has: {stopBy: end, pattern: $NAME}}}}
  examples:
    bad:
      - "class A {\n  val total: Int\n    get() = total\n}"
      - "class A {\n  var total = 0\n    set(value) {\n      total = value\n    }\n}"
    good:
      - "class A {\n  var total = 0\n    set(value) {\n      field = value\n      view.total = value\n    }\n}"
      - "fun of(total: Int) = object : Order {\n  override val total: Int\n    get() = total\n}"
