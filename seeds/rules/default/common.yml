- id: conflict-marker
  severity: high
  exclude: ["*.md", "*.rst", "*.txt", "*.adoc", "*.patch", "*.diff"]
  skip_tests: true
  message:
    en: A merge conflict was committed unresolved.
    zh: 合并冲突没有解决就提交了。
  trigger: <<<<<<<
  regex: '^<<<<<<< \S.*'
  examples:
    bad: "<<<<<<< HEAD"
    good: "mask = 1 << 7"

- id: null-then-dereference
  severity: high
  language: [java, go, javascript, typescript, c, cpp, csharp, php, kotlin]
  message:
    en: "`$A` is dereferenced exactly when it is null; `&&` and `||` are probably swapped."
    zh: "恰好在 `$A` 为空时对它解引用，`&&` 和 `||` 很可能写反了。"
  trigger: '(?:(?<![!=])===? ?\w{3,9} ?&&|!==? ?\w{3,9} ?\|\|)[^&|\n]{0,60}?\b(\w++)(?:!{0,2}\.|->)(?<=\b\1 ?[=!]==? ?(?i:null|nil|nullptr|undefined) ?[&|]{2}[^&|\n]*)'
  pattern: [$A == $NIL && $B, $A != $NIL || $B, $A === $NIL && $B, $A !== $NIL || $B]
  constraints:
    NIL: {regex: ^(null|nil|NULL|nullptr|undefined)$}
    B:
      has: {stopBy: end, pattern: $A, precedes: {regex: '^(\.\w*|->|!!?)$'}}
      not: {regex: '[^=!<>]=[^=]|\?'}
  fix:
    en: Write `$A != $NIL && ...` or `$A == $NIL || ...`.
    zh: 应写成 `$A != $NIL && ...` 或 `$A == $NIL || ...`。
  examples:
    bad:
      - if (user == null && user.isActive()) { greet(); }
      - if (user === null && user.active) greet()
      - "func f() { if user != nil || user.Name == name { greet() } }"
      - "void f() { if (user == NULL && user->active) greet(); }"
    good:
      - if (user != null && user.isActive()) { greet(); }
      - if (user == null && other.user.isActive()) { greet(); }

- id: always-unequal
  severity: high
  language: [java, go, javascript, typescript, c, cpp, csharp, php, kotlin, rust]
  message:
    en: "`$A` always differs from at least one of two constants, so this is always true."
    zh: "`$A` 不可能同时等于两个不同的常量，这个条件恒为真。"
  trigger: '\|\| ?([\w$.>\[\]''-]++) ?!=(?<=\1 ?!=[^|\n]*\|\| ?\1 ?!=)'
  pattern: [$A != $B || $A != $C, $A !== $B || $A !== $C]
  constraints:
    A: {not: {regex: '\(|\+\+|--'}}
    B: &constant {regex: '^(-?\d+|"[^"]*"|''[^'']*''|(\w+(\.|::))*[A-Z][A-Z\d]*_[A-Z\d_]+|[A-Z]\w*(\.|::)[A-Z]\w*)$'}
    C: *constant
  rule:
    not: {has: {nthChild: 2, has: {nthChild: 2, pattern: $B}}}
  fix:
    en: Join the comparisons with `&&`.
    zh: 这些比较应该用 `&&` 连接。
  examples:
    bad: if (status != 200 || status != 204) { fail(); }
    good: [if (status != 200 || retries != 3) fail();, if (width != 1 || width != 1) fail();]

- id: same-operands
  severity: medium
  language: [java, go, javascript, typescript, c, cpp, csharp, php, kotlin, rust]
  skip_tests: true
  message:
    en: "`$A` is compared with itself; one side was probably meant to be something else."
    zh: "`$A` 在与自身比较，其中一侧很可能写错了。"
  trigger: '[<>] ([^&|();{\s]++(?: [^&|();{\s]++)*+)(?<=\1 ?\S \1)'
  # Not `&&` or `||`: a repeated condition is often only redundant. Not `>=`: it tests for NaN.
  pattern: [$A < $A, $A > $A]
  unless: (?i)nan
  constraints:
    A: {not: {regex: '\(|\+\+|--|^[\d.]+$'}}
  examples:
    bad: if (left.rank < left.rank) { swap(); }
    good: [if (x >= x) go();, isNan = !(x > x);, if (ready || ready) go();, if (next() < next()) go();, if (left.rank < right.rank) swap();]

- id: empty-if
  severity: high
  language: [java, javascript, typescript, c, cpp, csharp, php]
  message:
    en: The `;` ends this `if`, so what follows runs whatever the condition.
    zh: 这个 `;` 已经结束了 `if`，后面的代码无论条件是否成立都会执行。
  fix:
    en: Remove the `;`.
    zh: 删除这个 `;`。
  trigger: 'if ?(\((?:[^()\n]++|(?1))*+\)) ?;'
  rule:
    kind: if_statement
    has: {regex: ^;$}
    regex: ;$
    not: {regex: '\belse\b'}
    # Around a lone call, it is a way to silence a warning about an unused result.
    any: [precedes: {regex: '^\{'}, not: {regex: '^if ?\(!?\w+\('}]
  examples:
    bad: "if (paid);\n{ ship(); }"
    good: ["if (paid) ship();", "if (paid); else remind();", "if (write(out, text, 1));"]

- id: assignment-as-condition
  severity: high
  language: [java, javascript, typescript, c, cpp, csharp, php]
  message:
    en: "This assigns `$B` to `$A` instead of comparing them."
    zh: "这里是把 `$B` 赋值给 `$A`，而不是比较。"
  trigger: '(?:if|while) ?\([\w$.>\[\]''"-]+ ?= ?[^=]'
  constraints:
    B: {regex: '^(-?\d+|true|false|null|NULL|nullptr|"[^"]*"|''[^'']*'')$'}
  rule:
    kind: assignment_expression
    all: [has: {field: left, pattern: $A}, has: {regex: ^=$}, has: {field: right, pattern: $B}]
    any:
      - inside: &tested {field: condition, regex: '^(if|elseif|while)\b'}
      - inside: {inside: *tested, regex: '^\('}
  rewrite: $A == $B
  examples:
    bad: ["if (paid = true) { ship(); }", "void f() { if (p = NULL) return; }"]
    fixed: if (paid == true) { ship(); }
    good: ["while (row = next()) { use(row); }", "if (paid) count = 0;"]

- id: exception-not-thrown
  severity: high
  language: [java, javascript, typescript, csharp, php]
  skip_tests: true
  message:
    en: The exception is created but not thrown, so execution carries on.
    zh: 异常只是被创建而没有抛出，程序会继续往下执行。
  trigger: '(?<=^\s*|[){] )new [\w\\]*(?:Exception|Error)\('
  pattern: new $_($$$)
  rule:
    pattern: $CREATION
    regex: '^new [\w\\]*(Exception|Error)\('
    inside: {kind: expression_statement}
  rewrite: throw $CREATION
  examples:
    bad: if (total < 0) { new IllegalStateException("negative"); }
    fixed: if (total < 0) { throw new IllegalStateException("negative"); }
    good: new Exception("here").printStackTrace();

- id: repeated-condition
  severity: medium
  language: [python, java, go, javascript, typescript, c, cpp, csharp, php, kotlin, rust]
  skip_tests: true
  message:
    en: The branch just above has the same condition, so this one never runs.
    zh: 上一个分支的条件与这里相同，这个分支永远不会执行。
  regex: '^([ \t]++)(?:\} ?else ?|else ?|el)?if ?(?=.*(?:==|\.[eE]quals\(|instanceof))(.+(?:[:{]|\)(?=\n\1\{\n)))\n(?:\1\{\n)?(?:\1[ \t].*+\n|\n){1,40}+(?:\1\}\n)?\1(?:\} ?)?\Kel(?:se ?)?if ?\2$'
  # A condition that reads or changes something can differ the second time.
  unless: '\+\+|--|[^=!<>]=[^=]|(?i:next|read|pop|rand)|\(\) ?=='
  examples:
    bad:
      - "  if state == PAID:\n    ship()\n  elif state == PAID:\n    refund()"
      - "  if (state == PAID) {\n    ship();\n  } else if (state == PAID) {\n    refund();\n  }"
      - "  if (state == PAID)\n  {\n    Ship();\n  }\n  else if (state == PAID)\n  {\n    Refund();\n  }"
    good:
      - "  if state == PAID:\n    ship()\n  elif state == LOST:\n    refund()"
      - "  if (next() == 1) {\n    ship();\n  } else if (next() == 1) {\n    refund();\n  }"

- id: comparison-discarded
  severity: high
  language: [python, javascript, typescript, c, cpp, php, rust]
  skip_tests: true
  message:
    en: This compares `$A` and throws the answer away; an assignment or an assertion was probably meant.
    zh: 这里只是比较了 `$A` 并丢弃结果，本意很可能是赋值或断言。
  trigger: '(?<=^[ \t]+[\w$.>\[\]"''-]+) ===? [\w$.:''"-]+;?$'
  pattern: [$A == $_, $A === $_]
  rule:
    inside:
      kind: expression_statement
      inside: {not: {any: [kind: ERROR, has: {kind: ERROR}]}, inside: {regex: '^(if|el|for|while|def |async )|\{', not: {has: {kind: ERROR}}}}
  examples:
    bad: ["if paid:\n    order.state == 'sent'", "if (paid) {\n  order.state === 'sent';\n}"]
    good: "if (\n    order.state == 'sent'\n):\n    ship()"

- id: request-in-sql
  severity: critical
  category: security
  language: [python, java, go, javascript, typescript]
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and is joined into this SQL, so any caller can change the query (SQL injection)."
    zh: "`$VALUE` 来自请求却被直接拼进了 SQL，调用方可借此改变语句含义（SQL 注入）。"
  fix:
    en: Put a placeholder in the SQL, and pass the value as a parameter.
    zh: 在 SQL 中使用占位符，把值作为参数传入。
  trigger: '(?:SELECT|select|UPDATE|update|DELETE|delete|INSERT|insert) .*(?:[=(,]|(?i:like)) ?''?%?(?:\$?\{|%[sv]|["''] ?\+)'
  flow:
    source:
      any: [kind: call, kind: subscript, kind: method_invocation, kind: call_expression, kind: member_expression]
      regex: '^(request\.(args|form|values|GET|POST|query_params)(\.get\([^()]*\)|\[[^\]]*\])|(req|ctx)\.(query|body|params)(\.\w+)+|(request|req)\.getParameter\([^()]*\)|(r|req)\.(FormValue|URL\.Query\(\)\.Get)\([^()]*\)|c\.(Query|Param|PostForm)\("\w+"\))$'
      not: {regex: 'type ?= ?(int|float)|\.length$'}
    # Any other call may have made the text safe.
    carrier:
      any:
        - any: &text
            - kind: string
            - kind: concatenated_string
            - kind: template_string
            - &joined
              any:
                - {kind: binary_operator, has: {field: operator, regex: '^[+%]$'}}
                - {kind: binary_expression, has: {field: operator, regex: '^(\+|\|\||\?\?)$'}}
            - any: [kind: call, kind: method_invocation, kind: call_expression]
              regex: '(?s)^(fmt\.Sprintf|String\.format|["''].*["'']\.format)\('
        - any: [kind: interpolation, kind: template_substitution, kind: parenthesized_expression, kind: tuple, kind: argument_list, kind: expression_list]
        - any: [kind: keyword_argument, kind: boolean_operator, kind: non_null_expression, {kind: as_expression, regex: string$}, {kind: cast_expression, regex: ^\(String}]
        - {any: [kind: call, kind: method_invocation, kind: call_expression, kind: attribute, kind: member_expression], regex: '\.(strip|trim|lower|upper|to(Lower|Upper)Case)(\(\))?$'}
        - {any: [kind: augmented_assignment, kind: augmented_assignment_expression, kind: assignment_expression, kind: assignment_statement], has: &adds {regex: '^\+=$'}}
    assignment:
      any:
        - any: [kind: assignment, kind: augmented_assignment, kind: assignment_expression, kind: augmented_assignment_expression, kind: assignment_statement, kind: short_var_declaration]
          all:
            - has: {field: left, pattern: $TARGET}
            - any: [{has: *adds, pattern: $TEXT}, has: {field: right, pattern: $TEXT}]
        - any: [kind: variable_declarator, kind: var_spec]
          all: [has: {field: name, pattern: $TARGET}, has: {field: value, pattern: $TEXT}]
        - {kind: shorthand_property_identifier_pattern, pattern: $TARGET}
        # A parameter, a loop's variable, or one of several targets.
        - kind: identifier
          pattern: $TARGET
          any:
            - inside: {any: [kind: formal_parameters, kind: required_parameter, kind: parameter_declaration, kind: lambda_parameters, kind: pattern_list, kind: array_pattern]}
            - precedes: {regex: '^(=>|->|of|in|:)$'}
              inside: {any: [kind: arrow_function, kind: lambda_expression, kind: for_in_statement, kind: for_in_clause, kind: enhanced_for_statement, {kind: for_statement, regex: '^for \w+ in '}]}
              not: {follows: {regex: ^in$}}
            - inside: {any: [kind: expression_list], regex: ',', precedes: {regex: '^:?=$'}}
    check:
      any:
        - any: [kind: call, kind: method_invocation, kind: call_expression]
          regex: '^[\w.]*((?i:valid|match|allow|isdigit|isnumeric|isalnum|isNaN|isInteger|parse(Int|Long))\w*|\.(includes|has|Atoi)|\bint|[A-Z_]{2}\.contains|slices\.Contains)\(|\.test\([^()]*\)$'
        - {any: [kind: identifier, kind: call, kind: subscript], inside: {any: [kind: comparison_operator]}, precedes: {regex: '^(not|in|not in)$'}}
    # A callback shares the variables around it, unless it has a request of its own.
    function:
      any:
        - any: [kind: function_definition, kind: function_declaration, kind: method_declaration, kind: method_definition, kind: constructor_declaration]
        - any: [kind: arrow_function, kind: function_expression, kind: func_literal]
          has: {field: parameters, regex: '\b(req|ctx|Request|Context)\b'}
  rule:
    any: *text
    regex: '(?is)^(fmt\.Sprintf\(|String\.format\()?\s*f?["''`]+\s*(select\s.*\sfrom|update\s.*\sset|delete\s+from|insert\s+into)\s'
    not:
      any:
        - inside: *joined
        - {kind: template_string, inside: {any: [kind: call_expression, {kind: binary_expression, regex: '>`'}]}}  # a tag binds its values
  examples:
    bad:
      - db.execute("DELETE FROM users WHERE id = %s" % request.args["id"])
      - "def find():\n    name = request.GET.get('name')\n    db.execute(f\"SELECT * FROM users WHERE name = '{name}'\")"
      - class A { void f() { String name = request.getParameter("name"); db.query("SELECT * FROM users WHERE name = '" + name + "'"); } }
      - "func f() {\n\tname := r.FormValue(\"name\")\n\tdb.Query(fmt.Sprintf(\"SELECT * FROM users WHERE name = '%s'\", name))\n}"
      - db.query(`SELECT * FROM users WHERE id = ${req.params.id}`)
    good:
      - db.execute("DELETE FROM users WHERE id = %s", (request.args["id"],))
      - db.execute("DELETE FROM users WHERE id = %s" % escape(request.args["id"]))
      - "def find(name):\n    db.execute(f\"SELECT * FROM users WHERE name = '{name}'\")"
      - sql`SELECT * FROM users WHERE id = ${req.params.id}`
