- id: java-result-discarded
  severity: medium
  language: java
  skip_tests: true
  message:
    en: "`$VALUE` is immutable, and the result of `$METHOD` is thrown away."
    zh: "`$VALUE` 是不可变对象，`$METHOD` 的返回值被丢弃了，这一行没有效果。"
  trigger: '(?<=^\s*\w+)\.(?:trim|strip|substring|concat|replace(?:All|First)?|to(?:Lower|Upper)Case|subtract|multiply|divide|setScale|negate|(?:plus|minus)[A-Z]\w+|add(?=\(.*(?i:amount|price|decimal|fee)))\(.*;'
  pattern: $VALUE.$METHOD($$$ARGUMENTS)
  rule:
    all:
      - inside:
          kind: expression_statement
          # Rounding a zero would change nothing.
          not: {regex: '\.setScale\(', follows: {regex: '(BigDecimal\("?0"?\)|ZERO);$'}}
      - inside:
          stopBy: {kind: method_declaration}
          kind: method_declaration
          has:
            stopBy: {kind: expression_statement, not: {regex: '->|\{'}}
            has: {field: type, regex: ^(String|BigDecimal|BigInteger|Instant|LocalDate|LocalDateTime|ZonedDateTime)$}
            any:
              - {kind: formal_parameter, has: {field: name, pattern: $VALUE}}
              - {kind: local_variable_declaration, has: {field: declarator, has: {field: name, pattern: $VALUE}}}
  rewrite: $VALUE = $VALUE.$METHOD($$$ARGUMENTS)
  examples:
    bad:
      - "void f(String name) {\n  name.trim();\n}"
      - "void f() {\n  BigDecimal total = ZERO;\n  total.add(price);\n}"
    fixed: "void f(String name) {\n  name = name.trim();\n}"
    good:
      - "void f(List<BigDecimal> prices) {\n  prices.add(price);\n}"
      - "void f() {\n  BigDecimal total = ZERO;\n  total.setScale(2);\n}"

- id: java-week-year
  severity: high
  language: [java, kotlin]
  message:
    en: "`YYYY` is the week-based year, so dates around New Year get the wrong year."
    zh: "`YYYY` 是按周计算的年份，跨年那几天会得到错误的年份。"
  skip_tests: true
  trigger: 'YYYY'
  regex: '((?:SimpleDateFormat|ofPattern)\(\s*"|(?:Json|DateTime)Format\(.*pattern ?= ?")YYYY(?=[-/.年]?MM)'
  unless: '^\s*(?://|/?\*)'
  rewrite: ${1}yyyy
  examples:
    bad: var day = DateTimeFormatter.ofPattern("YYYY-MM-dd");
    fixed: var day = DateTimeFormatter.ofPattern("yyyy-MM-dd");
    good: var week = DateTimeFormatter.ofPattern("YYYY-ww");

- id: java-split-metacharacter
  severity: high
  language: java
  message:
    en: The argument is a regular expression, in which `.` and `|` match everywhere.
    zh: 这个参数是正则表达式，`.` 和 `|` 会匹配任意位置。
  trigger: '\("[.|]"'
  regex: '(\.(?:split|replaceAll|replaceFirst)\(")([.|])(?="(?:\)|, ?-?\d|, ?"(?![*xX#]")))'
  unless: '^\s*(?://|/?\*)'
  rewrite: $1\\$2
  examples:
    bad: String[] parts = version.split(".");
    fixed: String[] parts = version.split("\\.");
    good: [String parts = version.split("\\.");, 'String masked = password.replaceAll(".", "*");']

- id: java-remove-while-iterating
  severity: high
  language: java
  message:
    en: "Removing from `$ITEMS` inside a for-each over it throws `ConcurrentModificationException`."
    zh: "在 for-each 遍历 `$ITEMS` 时删除元素，会抛出 `ConcurrentModificationException`。"
  fix:
    en: Use `removeIf` or an `Iterator`.
    zh: 改用 `removeIf` 或 `Iterator`。
  trigger: '\.remove\(\w+\);'
  pattern: $ITEMS.remove($ITEM)
  rule:
    not: {inside: {stopBy: end, kind: program, regex: 'Concurrent|CopyOnWrite|Blocking'}}
    inside:
      stopBy: end
      kind: enhanced_for_statement
      all:
        - has: {field: name, pattern: $ITEM}
        - has: {field: value, pattern: $ITEMS}
        - not: {has: {stopBy: end, any: [kind: break_statement, kind: return_statement]}}
  examples:
    bad: "for (Order order : orders) { if (order.paid) orders.remove(order); }"
    good: "for (Order order : orders) { if (order.paid) { orders.remove(order); break; } }"

- id: java-private-transactional
  severity: high
  language: java
  message:
    en: Spring's proxy cannot intercept a private or static method, so this annotation has no effect.
    zh: Spring 代理无法拦截 private 或 static 方法，这个注解不会生效。
  fix:
    en: Put it on a public method that is called from another bean.
    zh: 把注解放到由其他 Bean 调用的 public 方法上。
  trigger: '@(?:Transactional|Async|Cacheable)\b'
  rule:
    any: [kind: annotation, kind: marker_annotation]
    regex: ^@(Transactional|Async|Cacheable)\b
    inside: {kind: modifiers, has: {regex: ^(private|static)$}, inside: {kind: method_declaration}}
  examples:
    bad: "@Transactional\nprivate void pay() {}"
    good: "@Transactional\npublic void pay() {}"

- id: java-self-assignment
  severity: medium
  language: java
  skip_tests: true
  message:
    en: "`$NAME` is assigned to itself, which changes nothing; one side was probably meant to be something else."
    zh: "`$NAME` 被赋值给了它自己，没有任何效果，其中一侧很可能写错了。"
  trigger: ' = ([\w.]++);(?<=\s\1 = \1;)'
  pattern: $NAME = $NAME
  rule:
    # As all of a branch, it only says "leave it as it is".
    not: {inside: {inside: {regex: '^\{[^;]*;\s*\}$', inside: {kind: if_statement}}}}
  examples:
    bad: void setName(String name) { name = name; }
    good:
      - void setName(String name) { this.name = name; }
      - void f() { if (blank) { name = NONE; } else { name = name; } }

- id: java-format-without-specifier
  severity: medium
  language: java
  skip_tests: true
  message:
    en: "`String.format` fills `%s` and not `{}`, so its arguments are left out."
    zh: "`String.format` 只替换 `%s`，不替换 `{}`，参数不会出现在结果中。"
  trigger: 'String\.format\("[^%\n]*\{\d?\}'
  pattern: String.format($TEXT, $$$)
  constraints:
    TEXT: {kind: string_literal, regex: '\{\d?\}', not: {regex: "%"}}
  rule:
    regex: '",'
  examples:
    bad: String text = String.format("no order {}", id);
    good: String text = String.format("no order %s in {}", id);
