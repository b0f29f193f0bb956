# Text from a request that reaches a dangerous call in the same function.
- id: cs-request-in-sql
  severity: critical
  category: security
  language: csharp
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and is joined into this SQL, so any caller can change the query (SQL injection)."
    zh: "`$VALUE` 来自请求却被直接拼进了 SQL，调用方可借此改变语句含义（SQL 注入）。"
  fix:
    en: Put a placeholder in the SQL, and pass the value as a parameter.
    zh: 在 SQL 中使用占位符，把值作为参数传入。
  trigger: '(?i)\b(?:select|update|delete|insert|where|and|or|values|set|by) .*(?:\{|" ?\+|"$)'
  flow: &request
    source:
      any:
        - any: [kind: element_access_expression, kind: member_access_expression]
          regex: '^((\w+\.)*(Request|request|req)(\.(Query|QueryString|Form|Params|Headers|Cookies|RouteValues))?\["[^"]*"\](\.Value)?|(this\.)?(txt|[tT]ext[bB]ox)\w*\.Text)$'
        - kind: identifier
          pattern: $PARAMETER
          inside:
            stopBy: &function {any: [kind: method_declaration, kind: constructor_declaration, kind: local_function_statement]}
            all:
              - has: {field: parameters, has: {all: [has: {field: name, pattern: $PARAMETER}, has: {field: type, regex: '^[sS]tring\??$'}]}}
              - &action
                any:
                  - kind: method_declaration
                    has: {kind: modifier, regex: ^public$}
                    not: {has: {regex: '^(static|\[NonAction\])$'}}
                    any:
                      - has: {kind: attribute_list, regex: '\b(Http(Get|Post|Put|Patch|Delete)|Route|WebMethod)\b'}
                      - inside: {inside: {has: {kind: base_list, regex: 'Controller(Base)?\b'}}}
                  - {kind: lambda_expression, inside: {inside: {inside: {has: {field: function, regex: '\.Map(Get|Post|Put|Patch|Delete)$'}}}}}
        # The type of a model's member is declared elsewhere, so its name must say that it is text.
        - kind: member_access_expression
          regex: '^\w+\.\w*(?i:name|email|title|text|keywords?|query|search|password|host|command|filter)$'
          all:
            - has: {field: expression, pattern: $MODEL}
            - inside: {stopBy: *function, all: [has: {field: parameters, has: {has: {field: name, pattern: $MODEL}, not: {regex: FromServices}}}, *action]}
    # Any other call may have made the text safe.
    carrier:
      any:
        - kind: interpolated_string_expression
        - kind: interpolation
        - kind: parenthesized_expression
        - {kind: argument_list, inside: {regex: '^([sS]tring\.(Format|Concat)|\w+\.AppendFormat)\('}}
        - kind: argument
        - &joined {kind: binary_expression, has: {field: operator, regex: '^(\+|\?\?)$'}}
        - &appended {kind: assignment_expression, has: {field: operator, regex: '^\+=$'}}
        - {kind: invocation_expression, regex: '^([sS]tring\.(Format|Concat)|\w+\.AppendFormat)\(|\.(Trim|ToString|ToLower|ToUpper|First|FirstOrDefault)\(\)$'}
        - {kind: member_access_expression, has: {field: name, regex: '^(Trim|ToString|ToLower|ToUpper|First|FirstOrDefault)$'}}
    assignment:
      any:
        - all: [*appended, pattern: $TEXT, has: {field: left, pattern: $TARGET}]
        - any: [kind: variable_declarator, kind: assignment_expression]
          all: [has: {nthChild: 1, pattern: $TARGET}, has: {nthChild: 2, pattern: $TEXT}]
          not: {inside: {kind: initializer_expression}}  # that sets a member
        - {kind: identifier, pattern: $TARGET, any: [precedes: {regex: ^in$}, inside: {any: [kind: declaration_expression, kind: declaration_pattern]}]}
        - {kind: implicit_parameter, pattern: $TARGET}
    check:
      any:
        - kind: invocation_expression
          has: {field: function, regex: '(?i)(valid|match|parse|contains|allow|sanitiz|filter|safe|check)[a-z]*$|\.(All|TryGetValue)$', not: {regex: '^(\w+\.)*Request\.\w+\.\w+$'}}
        - {kind: invocation_expression, regex: '^[\w.]+\.Any\(\w+ => [\w.]+( == |\.Equals\()'}
        # Compared with a list of words.
        - {kind: binary_expression, regex: '^\S+ [=!]= "\w+"\s+(&&|\|\|)\s+\S+ [=!]= "\w+"$'}
        - {kind: is_pattern_expression, regex: '"\w+" or "'}
        - {kind: identifier, inside: {kind: switch_statement}}
    function: *function
  rule:
    all:
      - any: [kind: interpolated_string_expression, *joined, kind: invocation_expression]
      - regex: >-
          (?isx)^(\w+\.(Append)?Format\(\s*)?[$@]*"+\s*
          ( select\s.*\sfrom\s | update\s+\S+\s+set\s.*= | delete\s+from\s.*where | insert\s+into\s.*(\(|values|set\s|select\s) | (where|and|or)\s+[\w.]+\s*(=|like\s) | order\s+by\s )
      - not: {any: [inside: {kind: binary_expression}, regex: '(?i)^\W+select (an?|the|one|your) ']}
      # These take a FormattableString, and bind its values.
      - not: {inside: {inside: {inside: {regex: '^FormattableString'}}}}
      - not: {inside: {inside: {inside: {has: {field: function, regex: '(Interpolated|FromSql|ExecuteSql|SqlQuery)(Async)?(<.*>)?$'}}}}, kind: interpolated_string_expression}
  examples:
    bad:
      - class A { void F() { db.Query("SELECT * FROM users WHERE name = '" + Request.Query["name"] + "'"); } }
      - class A { void F() { var name = Request.Form["name"].ToString(); db.Query($"SELECT * FROM users WHERE name = '{name}'"); } }
      - class A { [HttpGet] public User F(string name) => db.Users.FromSqlRaw($"SELECT * FROM users WHERE name = '{name}'"); }
      - app.MapGet("/users", (string name) => db.Query(string.Format("SELECT * FROM users WHERE name = '{0}'", name)));
    good:
      - class A { [HttpGet] public User F(string name) => db.Users.FromSqlInterpolated($"SELECT * FROM users WHERE name = {name}"); }
      - class A { [HttpGet] public User F(int id) => db.Query($"SELECT * FROM users WHERE id = {id}"); }
      - class A { public User F(string name) => db.Query($"SELECT * FROM users WHERE name = '{name}'"); }
      - class A { void F() { var id = int.Parse(Request.Query["id"]); db.Query("SELECT * FROM users WHERE id = " + id); } }
      - class A { [HttpGet] public void F(string by) { if (!Columns.Contains(by)) return; db.Query($"SELECT * FROM users ORDER BY {by}"); } }

- id: cs-request-executed
  severity: critical
  category: security
  language: csharp
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and is run as code or as a shell command, so any caller can take over the server."
    zh: "`$VALUE` 来自请求却被当作代码或 shell 命令执行，调用方可借此控制服务器。"
  fix:
    en: Start a fixed program without a shell, and give it the value through `ArgumentList`.
    zh: 直接启动固定的程序，不要经过 shell，并通过 `ArgumentList` 传入参数。
  trigger: 'Process\.Start\(|ProcessStartInfo\(|Arguments ?=|CSharpScript\.'
  flow: *request
  rule:
    all:
      - any:
          - kind: argument
            inside: {inside: {regex: '^((\w+\.)*Process\.Start|new (\w+\.)*ProcessStartInfo|CSharpScript\.\w+)\('}}
            any: [nthChild: 1, inside: {regex: '^\("[\w/]*(cmd|sh|powershell)(\.exe)?"'}]
          - {kind: assignment_expression, has: {field: left, regex: Arguments$}, all: [has: {field: right, regex: '^[$@]*"(/[cCkK]|-c|-Command) '}]}
      - not: {regex: '\.Text\b'}  # in a desktop program, that is its own user
  examples:
    bad:
      - class A { void F() { Process.Start("cmd.exe", "/c ping " + Request.Query["host"]); } }
      - class A { [HttpGet] public void F(string host) { start.Arguments = $"-c \"ping {host}\""; } }
    good: class A { [HttpGet] public void F(string host) { Process.Start("ping", new[] { host }); } }
