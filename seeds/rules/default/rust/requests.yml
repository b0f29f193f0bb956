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
  utils: &request-utils
    # Its parameters can hold text: `Path<i64>` cannot.
    in-handler:
      inside:
        stopBy: {kind: function_item}
        kind: function_item
        has: {field: parameters, regex: '\b(Path|Query|Form|Json)<\(?([iu]\d+, )?[A-Z]', not: {regex: '^[^<]*Path<Uuid>[^<]*$'}}
        not: {regex: 'escape|quote|sanitiz|validate|\.replace\('}
    request-text:
      kind: identifier
      pattern: $VALUE
      inside:
        stopBy: {kind: function_item}
        any:
          - has: {field: parameters, has: {regex: '\b(Path|Query|Form|Json)<', has: {stopBy: end, pattern: $VALUE}}}
          - follows:
              stopBy: end
              kind: let_declaration
              all:
                - has: {field: pattern, pattern: $VALUE}
                - has: {field: value, regex: '^&?(format!|\w+(\.\w+)*(\.(clone|into_inner|to_string|trim|as_str|unwrap\w*|get)\([^()]*\))*$)', has: {stopBy: end, matches: parameter}}
    parameter:
      kind: identifier
      pattern: $PARAMETER
      inside:
        stopBy: {kind: function_item}
        has: {field: parameters, has: {regex: '\b(Path|Query|Form|Json)<', has: {stopBy: end, pattern: $PARAMETER}}}
  rule:
    all:
      - kind: token_tree
      - regex: '(?is)^\(\s*(r#*)?"[\s\\]*(select\s.*\sfrom\s|update\s+\S+\s+set\s|delete\s+from\s|insert\s+into\s|(where|and|or)\s+[\w.]+\s*(=|like\s))'
      - follows: {follows: {regex: ^format$}}
      - matches: in-handler
      - any:
          # A name inside a format string is no node of its own, so its origin cannot be followed.
          - regex: '''%?\{[a-z_]+\}%?'''
          - {regex: '''%?\{\}%?''', has: {matches: request-text}}
          - regex: '(?i)(=|\sby) ?\{[a-z_]*\}'
            inside: {stopBy: {kind: function_item}, has: {field: parameters, regex: 'Path<String>|HashMap<String, String>'}}
            any: [has: {matches: request-text}, regex: '^[^{]*= ?\{[a-z_]+\}[^{]*$']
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
  utils: *request-utils
  rule:
    all:
      - kind: arguments
      - any:
          - follows: {regex: '\.arg\("(-c|/[cC])"\)\s*\.arg$|^(\w+::)*Command::new$'}
          - {regex: '^\(&?\["(-c|/[cC])",', follows: {regex: \.args$}}
      - matches: in-handler
      - any: [regex: 'format!\("[^"]*\{[a-z_]+\}', has: {stopBy: end, matches: request-text}]
  examples:
    bad:
      - >-
        async fn ping(Path(host): Path<String>) { Command::new("sh").arg("-c").arg(format!("ping {host}")).output(); }
      - >-
        async fn run(Json(job): Json<Job>) { Command::new("sh").args(["-c", &job.command]).output(); }
    good: >-
      async fn ping(Path(host): Path<String>) { Command::new("ping").arg(host).output(); }
