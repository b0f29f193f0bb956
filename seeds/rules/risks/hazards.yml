- id: c-unbounded-read
  severity: critical
  category: security
  language: [c, cpp]
  message:
    en: This reads input of any length into a fixed buffer, which overflows it.
    zh: 这里把任意长度的输入读入定长缓冲区，会造成缓冲区溢出。
  fix:
    en: Use `fgets`, or give `%s` a width.
    zh: 改用 `fgets`，或给 `%s` 加上宽度限制。
  trigger: '\b(?:gets|scanf)\('
  pattern: [gets($_), "scanf($FORMAT, $$$)"]
  constraints:
    FORMAT: {regex: "%s"}
  examples:
    bad: ["void f() { gets(name); }", 'void f() { scanf("%s", name); }']
    good: 'void f() { scanf("%15s", name); }'

- id: return-in-finally
  severity: medium
  language: [java, javascript, typescript, python, php]
  message:
    en: A `return` in `finally` discards any exception from the `try` block.
    zh: "`finally` 中的 `return` 会丢弃 `try` 块抛出的异常。"
  fix:
    en: Return after the `finally` block.
    zh: 把 `return` 移到 `finally` 块之后。
  trigger: \bfinally\b
  rule:
    kind: finally_clause
    has: {has: {kind: return_statement}}
    not: {follows: {stopBy: end, regex: '^(except( Exception\b|:)|catch ?(\((Exception |Throwable |\w+\))|\{))'}}
  examples:
    bad:
      - try { pay(); } finally { return true; }
      - "try:\n    pay()\nfinally:\n    return True"
    good: try { return pay(); } finally { close(); }

- id: go-trim-cutset
  severity: medium
  language: go
  message:
    en: "`$TEXT` is taken as a set of characters, so this can also strip the start or end of what should stay."
    zh: "`$TEXT` 会被当作字符集合，可能把本该保留的字符也一起去掉。"
  trigger: 'strings\.Trim(?:Left|Right)\('
  pattern: ["strings.TrimLeft($A, $TEXT)", "strings.TrimRight($A, $TEXT)"]
  constraints:
    TEXT: {regex: '^"[./_-]?[A-Za-z][a-z]+[ :/._=-]*"$', not: {regex: 'abc|^"..?"$'}}
  rewrite: ["strings.TrimPrefix($A, $TEXT)", "strings.TrimSuffix($A, $TEXT)"]
  examples:
    bad: func f() { host = strings.TrimLeft(url, "https://") }
    fixed: func f() { host = strings.TrimPrefix(url, "https://") }
    good: func f() { line = strings.TrimRight(line, "\r\n") }

- id: java-string-identity
  severity: high
  language: java
  message:
    en: "`==` and `!=` compare references, so a string equal to `$TEXT` may still count as different."
    zh: "`==` 和 `!=` 比较的是引用，内容等于 `$TEXT` 的字符串也可能被判为不同。"
  trigger: '[=!]= ?"'
  pattern: [$A == $TEXT, $A != $TEXT]
  constraints:
    TEXT: {kind: string_literal}
  unless: '\.(?:equals|isEmpty|length)\('
  rule:
    # Literals are interned, so a method that stores this one itself does find it again.
    not:
      inside:
        stopBy: end
        kind: method_declaration
        has:
          stopBy: end
          any:
            - pattern: $A = $TEXT
            - {kind: variable_declarator, all: [has: {field: name, pattern: $A}, has: {field: value, pattern: $TEXT}]}
            - pattern: $_.push($TEXT)
  rewrite: [$TEXT.equals($A), "!$TEXT.equals($A)"]
  examples:
    bad: [boolean ok = state == "PAID";, boolean ok = state != "";]
    fixed: [boolean ok = "PAID".equals(state);, boolean ok = !"".equals(state);]
    good:
      - boolean ok = "PAID".equals(state);
      - boolean blank = name == "" || name.isEmpty();
      - void f() { String sign = ""; if (debit) sign = "-"; if (sign != "") show(); }

- id: java-bigdecimal-double
  severity: medium
  language: java
  skip_tests: true
  message:
    en: "`new BigDecimal($NUMBER)` keeps the binary error of the double, so it is not exactly $NUMBER."
    zh: "`new BigDecimal($NUMBER)` 会保留 double 的二进制误差，结果并不精确等于 $NUMBER。"
  trigger: 'new BigDecimal\(\d*\.\d'
  pattern: new BigDecimal($NUMBER)
  constraints:
    NUMBER: {regex: '^\d*\.\d+$', not: {regex: '\.(0|5|25|75|125)0*$'}}
  rewrite: new BigDecimal("$NUMBER")
  examples:
    bad: BigDecimal rate = new BigDecimal(0.1);
    fixed: BigDecimal rate = new BigDecimal("0.1");
    good: [BigDecimal rate = new BigDecimal("0.1");, BigDecimal half = new BigDecimal(0.5);]

- id: java-shared-date-format
  severity: medium
  category: concurrency
  language: java
  skip_tests: true
  message:
    en: "`SimpleDateFormat` is not thread-safe: threads that share this static one get wrong dates or exceptions."
    zh: "`SimpleDateFormat` 不是线程安全的，多个线程共用这个静态实例会得到错误日期或抛出异常。"
  fix:
    en: Use `DateTimeFormatter`.
    zh: 改用 `DateTimeFormatter`。
  trigger: 'static .*DateFormat '
  rule:
    kind: field_declaration
    all:
      - has: {kind: modifiers, regex: \bstatic\b}
      - has: {field: type, regex: ^(Simple)?DateFormat$}
      - has: {field: declarator, has: {field: name, pattern: $NAME}}
      # Used where threads meet: in a class that serves or runs on them, or in a public helper.
      - inside:
          has:
            kind: method_declaration
            has: {stopBy: end, any: [pattern: $NAME.format($$$), pattern: $NAME.parse($$$)]}
            not: {has: {field: name, regex: ^main$}}
            any:
              - has: {kind: modifiers, regex: 'public\s+static'}
              - inside: {inside: {regex: '^[^{]*(@(Service|Component|\w*Controller)|Servlet|Runnable|Callable|Thread)\b'}}
      - not: {inside: {regex: '\bsynchronized\b|\.clone\(\)'}}
  examples:
    bad: class Days { static final SimpleDateFormat DAY = create(); public static String of(Date d) { return DAY.format(d); } }
    good:
      - class Days { static final ThreadLocal<SimpleDateFormat> DAY = create(); }
      - class Setup { static final SimpleDateFormat DAY = create(); void load() { start = DAY.parse(text); } }

- id: java-abs-hash
  severity: medium
  language: java
  skip_tests: true
  message:
    en: "`Math.abs(Integer.MIN_VALUE)` is negative, so this remainder can be negative."
    zh: "`Math.abs(Integer.MIN_VALUE)` 仍是负数，因此这个余数可能为负。"
  trigger: 'Math\.abs\(.*%'
  pattern: Math.abs($HASH) % $COUNT
  constraints:
    HASH: {regex: '(hashCode|nextInt|nextLong|getAndIncrement|incrementAndGet)\(\)$', not: {kind: cast_expression}}
  # Not floorMod, which would move keys that are already stored by this value.
  rewrite: Math.abs($HASH % $COUNT)
  examples:
    bad: int shard = Math.abs(key.hashCode()) % shards;
    fixed: int shard = Math.abs(key.hashCode() % shards);
    good: [int shard = Math.abs(a - b) % shards;, long shard = Math.abs((long) key.hashCode()) % shards;]

- id: js-await-in-foreach
  severity: medium
  category: concurrency
  language: [javascript, typescript]
  message:
    en: "`forEach` does not wait for an async callback: the code after it runs first, and errors go unhandled."
    zh: "`forEach` 不会等待异步回调：后面的代码会先执行，回调中的异常也无人处理。"
  fix:
    en: Use `for...of`, or `await Promise.all($ITEMS.map(...))`.
    zh: 改用 `for...of`，或 `await Promise.all($ITEMS.map(...))`。
  trigger: '\.forEach\(async'
  pattern: $ITEMS.forEach($CALLBACK)
  constraints:
    CALLBACK: {regex: ^async, has: {stopBy: end, kind: await_expression}, not: {regex: '\bcatch\b|\b(it|test|describe)\('}}
  rule:
    # A function that is not async could not have waited anyway.
    not:
      inside:
        stopBy: {any: &javascript-functions [kind: arrow_function, kind: function_declaration, kind: function_expression, kind: method_definition]}
        any: *javascript-functions
        not: {has: {regex: ^async$}}
    inside:
      any:
        - kind: await_expression
        - kind: expression_statement
          precedes: {stopBy: end, any: [kind: return_statement, kind: expression_statement]}
  examples:
    bad: "orders.forEach(async (order) => { await save(order) })\ncommit()"
    good: "await Promise.all(orders.map(async (order) => { await save(order) }))\ncommit()"

- id: py-is-literal
  severity: high
  language: python
  message:
    en: "`is` compares identity, so a value equal to `$B` may still count as different."
    zh: "`is` 比较的是对象身份，与 `$B` 相等的值也可能被判为不同。"
  trigger: ' is (?:not )?[bruf]?["''\d]'
  pattern: [$A is not $B, $A is $B]
  constraints:
    # CPython keeps one copy of each small number and each string of under two characters.
    B: {any: [kind: string, kind: integer, kind: float], not: {regex: '^(1?\d?\d|2[0-4]\d|25[0-6]|\w?["''].?["''])$'}}
  rewrite: [$A != $B, $A == $B]
  examples:
    bad: ['ok = state is "paid"', ok = code is not 404]
    fixed: ['ok = state == "paid"', ok = code != 404]
    good: [ok = state is None, ok = count is 0, 'ok = name is ""', 'text = "it is 5"']

- id: py-mutable-default
  severity: medium
  language: python
  message:
    en: "The default of `$NAME` is created once and this function changes it, so calls leak data into each other."
    zh: "`$NAME` 的默认值只创建一次，而函数内又修改了它，数据会在多次调用之间残留。"
  fix:
    en: Default to `None`, and create the value inside the function.
    zh: 把默认值改为 `None`，在函数内部再创建。
  trigger: '(?:\w=|: [^=\n]{1,80} = )(?:\[\]|\{\}|(?:set|list|dict)\(\)) *[,)]'
  rule:
    any: [kind: default_parameter, kind: typed_default_parameter]
    all:
      - has: {field: name, pattern: $NAME, not: {regex: "^_|cache|memo"}}
      - has: {field: value, regex: '^(\[\]|\{\}|(set|list|dict)\(\))$'}
      - inside:
          kind: parameters
          inside:
            has:
              field: body
              has:
                stopBy: end
                any:
                  - pattern: $NAME.append($$$)
                  - pattern: $NAME.extend($$$)
                  - pattern: $NAME.insert($$$)
                  - pattern: $NAME.add($$$)
                  - pattern: $NAME.update($$$)
                  - pattern: $NAME.setdefault($$$)
                  - {pattern: "$NAME[$_] = $_", not: {regex: '^\w+\[\s*["'']'}}
                  - pattern: $NAME += $_
              not: {has: {stopBy: end, pattern: $NAME = $_}}
  examples:
    bad:
      - "def add(item, cart=[]):\n    cart.append(item)"
      - "def tag(key, tags: dict = {}):\n    tags[key] = 1"
    good:
      - "def total(items=[]):\n    return sum(items)"
      - "def add(item, cart=[]):\n    cart = list(cart)\n    cart.append(item)"

- id: py-sleep-in-async
  severity: medium
  category: concurrency
  language: python
  skip_tests: true
  message:
    en: "`time.sleep` in a coroutine stops the whole event loop."
    zh: 在协程里调用 `time.sleep` 会阻塞整个事件循环。
  fix:
    en: Use `await asyncio.sleep($SECONDS)`.
    zh: 改用 `await asyncio.sleep($SECONDS)`。
  trigger: 'time\.sleep\('
  pattern: time.sleep($SECONDS)
  rule:
    inside:
      stopBy: {any: [kind: function_definition, kind: lambda]}
      kind: function_definition
      regex: ^async
  examples:
    bad: "async def poll():\n    time.sleep(1)"
    good: "async def poll():\n    def work():\n        time.sleep(1)"
