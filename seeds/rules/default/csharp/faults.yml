- id: cs-result-discarded
  severity: medium
  language: csharp
  skip_tests: true
  message:
    en: "`$METHOD` returns a new value and changes nothing, and its result is thrown away."
    zh: "`$METHOD` 只返回新值、不修改原值，而返回值被丢弃了，这一行没有效果。"
  fix:
    en: Assign the result.
    zh: 把返回值赋给变量。
  trigger: '(?<=(?:^\s*|[){;] )[\w.]+)\.(?:Trim\w*|To(?:Lower|Upper)\w*|Substring|Pad\w+|Replace|Add(?:Year|Month|Day|Hour|Minute|Second)s|OrderBy\w*|Distinct)\(.*;'
  pattern: $VALUE.$METHOD($$$)
  rule:
    regex: '^[\w.]+\.\w+\('
    inside: {kind: expression_statement}
    any:
      - has: {field: function, regex: '^[\w.]+\.(\w*(Name|Text|Title|Email)\.Trim(Start|End)?|To(Lower|Upper)(Invariant)?|Substring|Pad(Left|Right)|Add(Year|Month|Day|Hour|Minute|Second)s)$'}
      # A StringBuilder has Replace too, and a query builder OrderBy, so these need the type.
      - all:
          - has: {field: function, regex: '^\w+\.(Trim(Start|End)?|Replace|OrderBy(Descending)?|Distinct)$'}
          - inside:
              stopBy: end
              has:
                field: parameters
                has: {all: [has: {field: name, pattern: $VALUE}, has: {field: type, regex: '^([sS]tring\??|(I?List|IEnumerable)<.*)$'}]}
  examples:
    bad:
      - class A { void F(string name) { name.Trim(); } }
      - class A { void F(string name) { name.Replace("-", ""); } }
      - class A { void F() { order.Due.AddDays(1); } }
    good:
      - class A { void F() { query.Result.TrimEnd(); } }
      - class A { void F(StringBuilder text) { text.Replace("-", ""); } }
      - class A { void F(string name) { name = name.Trim(); } }

- id: cs-date-format
  severity: high
  language: csharp
  skip_tests: true
  message:
    en: "This format mixes up its letters: `MM` is the month and `mm` the minutes, and `YYYY` and `DD` are printed as they stand."
    zh: "这个格式用错了字母：`MM` 是月份，`mm` 是分钟，而 `YYYY` 和 `DD` 会被原样输出。"
  trigger: 'mm|MM'
  regex: '(?:\.ToString\("|ParseExact\([^"]*"|\{[\w.]+:)[\w/ .:-]*?(?:yyyy[-/.]?mm[-/.]?dd|dd[-/.]mm[-/.]yy|mm/dd/yy|(?:HH|hh):MM|YYYY[-/.]?MM|MM[-/.]?DD)'
  unless: '^\s*(?://|/?\*)'
  examples:
    bad: [day = paid.ToString("yyyy-mm-dd");, 'at = $"{paid:HH:MM}";', day = paid.ToString("YYYY-MM-DD");]
    good: [at = paid.ToString("yyyy-MM-dd HH:mm");, 'sql = "to_char(paid, ''YYYY-MM-DD'')";']

- id: cs-self-assignment
  severity: medium
  language: csharp
  skip_tests: true
  message:
    en: "`$NAME` is assigned to itself, which changes nothing; one side was probably meant to be something else."
    zh: "`$NAME` 被赋值给了它自己，没有任何效果，其中一侧很可能写错了。"
  trigger: ' = ([\w.]++);(?<=\s\1 = \1;)'
  pattern: $NAME = $NAME
  rule:
    inside:
      kind: expression_statement
      # As all of a branch, it only says "leave it as it is".
      not: {inside: {regex: '^\{[^;]*;\s*\}$', inside: {kind: if_statement}}}
    # Outside a constructor, a property may be set again for what its setter does.
    any: [regex: '^(this\.)?[a-z_]\w* ', inside: {stopBy: end, kind: constructor_declaration, has: {field: parameters, has: {kind: parameter}}}]
  examples:
    bad: ["class A { void SetName(string name) { name = name; } }", "class A { A(string name) { Name = Name; } }"]
    good: ["class A { A F() { return new A { Name = Name }; } }", "class A { void Redraw() { Width = Width; } }"]

- id: cs-format-arguments
  severity: medium
  language: csharp
  skip_tests: true
  message:
    en: "This format does not fit its arguments: `string.Format` fills `{0}`, `{1}` and so on, not `%s`, and throws if one is missing."
    zh: "格式与参数不符：`string.Format` 只替换 `{0}`、`{1}` 等，不替换 `%s`，缺少参数时会抛出异常。"
  trigger: '[sS]tring\.Format\("'
  rule:
    kind: invocation_expression
    regex: '^[sS]tring\.Format\("'
    has:
      kind: argument_list
      not: {regex: '\{\{'}
      any:
        - {regex: '^\("[^"{]*(%[sd]|\{\})[^"{]*",'}
        - {regex: '^\("[^"]*\{0[:,}]', not: {has: {nthChild: 2}}}
        # A lone argument may be an array, which stands for several.
        - {regex: '^\("[^"]*\{2[:,}]', has: {nthChild: 3}, not: {has: {nthChild: 4}}}
        - {regex: '^\("[^"]*\{3[:,}]', has: {nthChild: 3}, not: {has: {nthChild: 5}}}
  examples:
    bad: ['text = string.Format("no order %s", id);', 'text = string.Format("no order {0} in {1}: {2}", id, shop);']
    good: ['text = string.Format("no order {0} in {1}", id, shop);', 'text = string.Format("{0} in {1}", args);']

- id: cs-recursive-property
  severity: high
  language: csharp
  message:
    en: "The accessor of `$NAME` uses `$NAME` itself, so it calls itself until the stack overflows."
    zh: "`$NAME` 的访问器又使用了 `$NAME` 自身，会无限递归直至栈溢出。"
  fix:
    en: Use a backing field.
    zh: 改为读写后备字段。
  trigger: '(?:return|=>) (?:this\.)?[A-Z]\w*;|\b[A-Z]\w* = value;'
  rule:
    kind: property_declaration
    not: {has: {kind: explicit_interface_specifier}}
    all:
      - has: {field: name, pattern: $NAME}
      - has:
          stopBy: end
          any: [kind: return_statement, kind: arrow_expression_clause, {kind: assignment_expression, regex: '= value$'}]
          has: {nthChild: 1, any: [pattern: $NAME, {regex: '^this\.\w+$', has: {field: name, pattern: $NAME}}]}
          # Under a condition, the calls may come to an end.
          not: {inside: {stopBy: {kind: accessor_declaration}, any: [kind: initializer_expression, kind: if_statement]}}
  examples:
    bad:
      - class A { int Total { get { return Total; } } }
      - class A { int Total { get => total; set => this.Total = value; } }
    good: ["class A { int Total { get { return total; } } }", "class A { int IOrder.Total => Total; }", "class A { int Hue { set { if (Stale()) Hue = value; } } }"]

- id: cs-compare-nan
  severity: high
  language: csharp
  message:
    en: Nothing equals `NaN`, not even `NaN`, so this comparison always gives the same answer.
    zh: 任何值都不等于 `NaN`（包括它自己），这个比较的结果是恒定的。
  fix:
    en: Use `double.IsNaN` or `float.IsNaN`.
    zh: 改用 `double.IsNaN` 或 `float.IsNaN`。
  trigger: '[=!]= ?\w+\.NaN\b'
  rule: {kind: binary_expression, regex: '^[^&|]*[=!]= ?([dD]ouble|float|Single)\.NaN$'}
  examples:
    bad: if (rate == double.NaN) Fail();
    good: [if (double.IsNaN(rate)) Fail();, rate = double.NaN;]

- id: cs-lock-on-new-object
  severity: high
  category: concurrency
  language: csharp
  message:
    en: Each call locks an object of its own, so this lock keeps no other thread out.
    zh: 每次调用锁住的都是各自新建的对象，这个锁挡不住任何其他线程。
  fix:
    en: Lock a `readonly` field that the threads share.
    zh: 改为锁住各线程共用的 `readonly` 字段。
  trigger: '\block ?\('
  rule:
    kind: lock_statement
    any:
      - has: {kind: object_creation_expression}
      - has: {kind: identifier, pattern: $LOCK}
        follows: {regex: '= new (object|Object)\(\);$', has: {has: {has: {field: name, pattern: $LOCK}}}}
  examples:
    bad: ["lock (new object()) { total++; }", "class A { void F() { var gate = new object(); lock (gate) { total++; } } }"]
    good: lock (gate) { total++; }
