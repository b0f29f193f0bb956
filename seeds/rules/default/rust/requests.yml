# Text from a handler's extractors (axum, actix-web) that reaches a dangerous call.
- id: rs-request-in-sql
  severity: critical
  category: security
  language: rust
  skip_tests: true
  message:
    en: This handler formats text into its SQL, so a caller whose input gets there can change the query (SQL injection).
    zh: 这个请求处理函数把文本直接拼进了 SQL，调用方的输入一旦到达这里，就能改变语句含义（SQL 注入）。
  fix:
    en: Put a placeholder in the SQL, and bind the value.
    zh: 在 SQL 中使用占位符并绑定参数。
  trigger: '(?i)(?:[=(,]|like|by) ?''?%?\{'
  flow: &request
    # A name in a parameter whose type can hold text: `Path<i64>` cannot.
    source: &extracted
      any: &names [kind: identifier, kind: shorthand_field_identifier]
      inside:
        stopBy: {not: &pattern {any: [kind: tuple_struct_pattern, kind: tuple_pattern, kind: struct_pattern, kind: field_pattern, kind: mut_pattern]}}
        kind: parameter
        regex: '\b(Path|Query|Form|Json)<\(?([iu]\d+, )?[A-Z]'
        not: {regex: Path<Uuid>}
    # Any other call may have made the text safe.
    carrier:
      any:
        - any: [kind: reference_expression, kind: field_expression, kind: index_expression, kind: try_expression, kind: array_expression]
        - {kind: call_expression, has: {field: function, regex: '\.(clone|cloned|into_inner|to_string|to_owned|trim|as_str|as_ref|as_deref|unwrap\w*|expect|get)$'}}
        - {kind: macro_invocation, regex: ^format!}
        - {kind: token_tree, inside: {kind: macro_invocation}}
        - any: [kind: string_literal, kind: raw_string_literal, kind: string_content]
          inside: {stopBy: {kind: token_tree}, kind: token_tree}
    assignment:
      any:
        - all: [*extracted, pattern: $TARGET, pattern: $TEXT]
        - kind: let_declaration
          all: [has: {field: pattern, kind: identifier, pattern: $TARGET}, has: {field: value, pattern: $TEXT}]
        - any: *names
          pattern: $TARGET
          all: [inside: *pattern, inside: {stopBy: {not: *pattern}, has: {field: value, pattern: $TEXT}}]
    check:
      any:
        - {kind: call_expression, has: {field: function, regex: '(?i)valid|allow|is_match|\.(parse|all)\b|^[A-Z_]+\.contains$|\]\.contains$'}}
        - {kind: identifier, inside: {kind: token_tree}, precedes: {regex: '^\.$', precedes: {regex: '^(len|replace|parse)$'}}}
    function: {kind: function_item}
  rule:
    all:
      - kind: token_tree
      - regex: '(?is)^\(\s*(r#*)?"[\s\\]*(select\s.*\sfrom\s|update\s+\S+\s+set\s|delete\s+from\s|insert\s+into\s|(where|and|or)\s+[\w.]+\s*(=|like\s))'
      - follows: {follows: {regex: ^format$}}
      - inside: {stopBy: {kind: function_item}, kind: function_item, not: {regex: 'escape|quote|sanitiz|validate|\.replace\('}}
      # A field's type is declared elsewhere, so quotes must say that it is text.
      - any:
          - regex: '''%?\{[a-z_]*\}%?'''
          - regex: '(?i)(=|\sby) ?\{[a-z_]*\}'
            inside: {stopBy: {kind: function_item}, has: {field: parameters, regex: 'Path<String>|HashMap<String, String>'}}
  examples:
    bad:
      - >-
        async fn find(Path(name): Path<String>) { query(&format!("SELECT * FROM users WHERE name = '{name}'")); }
      - >-
        async fn find(q: web::Query<Search>) { let name = &q.name; query(&format!("SELECT * FROM users WHERE name = '{}'", name)); }
      - >-
        async fn find(Path(id): Path<String>) { query(&format!("DELETE FROM users WHERE id = {}", id)); }
    good:
      - >-
        async fn find(Path(id): Path<i64>) { query(&format!("SELECT * FROM users WHERE id = {id}")); }
      - >-
        async fn find(Path(name): Path<String>) { query(&format!("SELECT * FROM {TABLE} WHERE name = $1")).bind(name); }
      - >-
        async fn find(Path(name): Path<String>) { query(&format!("SELECT * FROM users WHERE state = '{}'", PAID)); }

- id: rs-request-executed
  severity: critical
  category: security
  language: rust
  skip_tests: true
  message:
    en: This handler builds a shell command from text, so a caller whose input gets there can take over the server.
    zh: 这个请求处理函数用文本拼出 shell 命令，调用方的输入一旦到达这里，就能控制服务器。
  fix:
    en: Start a fixed program without a shell, and pass the value with `arg`.
    zh: 直接启动固定的程序，不要经过 shell，并用 `arg` 传入参数。
  trigger: '\.args?\(|Command::new\('
  flow: *request
  rule:
    any:
      - kind: arguments
        follows: {regex: '(sh|cmd|(?i:shell))(\.exe)?"?\)\s*\.arg\("(-c|/[cC])"\)\s*\.arg$|^(\w+::)*Command::new$'}
      - kind: array_expression
        regex: '^\[\s*"(-c|/[cC])",'
        has: {nthChild: 2, pattern: $VALUE}
        inside: {stopBy: {kind: arguments}, follows: {regex: '(sh|cmd|(?i:shell))(\.exe)?"?\)\s*\.args$'}}
  examples:
    bad:
      - >-
        async fn ping(Path(host): Path<String>) { Command::new("sh").arg("-c").arg(format!("ping {host}")).output(); }
      - >-
        async fn run(Json(job): Json<Job>) { Command::new("sh").args(["-c", &job.command]).output(); }
    good: >-
      async fn ping(Path(host): Path<String>) { Command::new("ping").arg(host).output(); }
