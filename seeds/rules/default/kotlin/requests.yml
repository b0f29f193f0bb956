# Text from a request that reaches a dangerous call in the same function.
- id: kt-request-in-sql
  severity: critical
  category: security
  language: kotlin
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and is joined into this SQL, so any caller can change the query (SQL injection)."
    zh: "`$VALUE` 来自请求却被直接拼进了 SQL，调用方可借此改变语句含义（SQL 注入）。"
  fix:
    en: Put a placeholder in the SQL, and pass the value as a parameter.
    zh: 在 SQL 中使用占位符，把值作为参数传入。
  trigger: '(?i)\b(?:select|update|delete|insert|where|and|or|values|set|by) .*(?:\$|" ?\+|%s)'
  flow: &request
    source:
      any:
        - any: [kind: indexing_expression, kind: call_expression]
          regex: >-
            (?x)^( call\.(request\.)?(parameters|queryParameters|pathParameters|headers|receiveParameters\(\))(\[[^\]]*\]|\.get\w*\([^()]*\))
            | call\.receiveText\(\) | (request|req)\.get(Parameter|Header)\([^()]*\) | ctx\.(query|path|form)Param\([^()]*\) )$
        - any: [kind: simple_identifier, kind: interpolated_identifier]
          pattern: $PARAMETER
          inside:
            stopBy: &function {kind: function_declaration}
            kind: function_declaration
            has:
              kind: function_value_parameters
              has:
                regex: ': ?String\??$'
                has: {pattern: $PARAMETER}
                follows: &bound {regex: '@(Request(Param|Header|Body)|PathVariable|(Query|Path|Form)Param|QueryValue)\b'}
        # The type of a body's member is declared elsewhere, so its name must say that it is text.
        - kind: navigation_expression
          regex: '^\w+\.\w*(?i:name|email|title|text|keywords?|query|search|password|host|command|filter)$'
          all:
            - has: {nthChild: 1, pattern: $BODY}
            - inside: {stopBy: *function, kind: function_declaration, has: {kind: function_value_parameters, has: {has: {pattern: $BODY}, follows: *bound}}}
    # Any other call may have made the text safe.
    carrier:
      any:
        - kind: string_literal
        - kind: interpolated_expression
        - kind: additive_expression
        - kind: elvis_expression
        - kind: postfix_expression
        - kind: parenthesized_expression
        - kind: value_argument
        - {kind: call_expression, regex: '^String\.format\(|\.(trim|orEmpty|toString)\(\)$'}
        - {kind: navigation_expression, regex: '\.(trim|orEmpty|toString)$'}
        - kind: call_suffix
        - kind: value_arguments
    assignment:
      any:
        - any: [kind: property_declaration, {kind: assignment, has: {regex: ^=$}}]
          all:
            - has: {any: [{kind: variable_declaration, has: &name {nthChild: 1, pattern: $TARGET}}, {kind: directly_assignable_expression, pattern: $TARGET}]}
            - has: {follows: {regex: ^=$}, pattern: $TEXT}
        - {kind: variable_declaration, has: *name, not: {inside: {kind: property_declaration}}}  # of a loop or a lambda
    check:
      any:
        - kind: check_expression
        - kind: when_subject
        - {kind: call_expression, has: {nthChild: 1, regex: '(?i)(valid|match|contains|allow|^require$|^check$)[a-z]*$|\.(all|to(Int|Long)(OrNull)?)$'}}
        # Compared with a list of words.
        - any: [kind: conjunction_expression, kind: disjunction_expression]
          regex: '^\S+ [=!]= "\w+"\s+(&&|\|\|)\s+\S+ [=!]= "\w+"$'
    function: *function
  rule:
    all:
      - any: [kind: string_literal, kind: additive_expression, {kind: call_expression, regex: ^String}]
      - regex: >-
          (?isx)^(String\.format\(\s*)?"+[\s|]*
          ( select\s.*\sfrom\s | update\s+\S+\s+set\s.*= | delete\s+from\s.*where | insert\s+into\s.*(\(|values|set\s|select\s) | (where|and|or)\s+[\w.]+\s*(=|like\s) | order\s+by\s )
      - not: {any: [inside: {kind: additive_expression}, regex: '(?i)^\W+select (an?|the|one|your) ']}
  examples:
    bad:
      - |
        fun find(@RequestParam name: String) = db.query("SELECT * FROM users WHERE name = '$name'")
      - |
        val name = call.parameters["name"] ?: ""
        db.query("SELECT * FROM users WHERE name = '" + name + "'")
      - db.query("DELETE FROM users WHERE id = ${request.getParameter("id")}")
    good:
      - |
        fun find(@RequestParam id: Long) = db.query("SELECT * FROM users WHERE id = $id")
      - |
        fun find(@RequestParam name: String) = db.query("SELECT * FROM $TABLE WHERE name = ?", name)
      - |
        val id = call.parameters["id"]!!.toInt()
        db.query("SELECT * FROM users WHERE id = $id")

- id: kt-request-executed
  severity: critical
  category: security
  language: kotlin
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and becomes part of this command line, so any caller can change what is run."
    zh: "`$VALUE` 来自请求却被拼进了命令行，调用方可借此改变所执行的命令。"
  fix:
    en: Give `ProcessBuilder` a fixed program, and the value as an argument of its own, without a shell.
    zh: 用 `ProcessBuilder` 启动固定的程序，把值作为单独的参数传入，不要经过 shell。
  trigger: '\.exec\(|ProcessBuilder\(|"(-c|/[cC])",'
  flow: *request
  rule:
    kind: value_argument
    any:
      - {nthChild: 1, inside: {inside: {follows: {regex: '(getRuntime\(\)|[rR]untime)\.exec$|^ProcessBuilder$'}}}}
      # `sh` runs only the argument after `-c`, and `cmd` all the rest.
      - {nthChild: 3, inside: {regex: '^\(\s*("[\w/]*sh"|\w*(?i:shell)),\s*"-c",'}}
      - inside: {regex: '^\(\s*"cmd(\.exe)?",\s*"/[cC]",'}
  examples:
    bad:
      - |
        fun ping(@RequestParam host: String) = Runtime.getRuntime().exec("ping $host")
      - ProcessBuilder("sh", "-c", "ping " + call.parameters["host"]).start()
    good: ProcessBuilder("ping", call.parameters["host"]).start()
