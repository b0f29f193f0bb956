- id: rs-sql-injection
  severity: high
  category: security
  language: rust
  skip_tests: true
  exclude: [migrations/, Migrations/]
  message:
    en: A value is joined into this SQL between quotes, so a quote in it changes the query (SQL injection).
    zh: 值被直接拼进了 SQL 的引号之间，其中的引号会改变语句含义（SQL 注入）。
  fix:
    en: Put a placeholder in the SQL, and pass the value as a parameter.
    zh: 在 SQL 中使用占位符，把值作为参数传入。
  trigger: '''%?\{'
  rule:
    kind: token_tree
    regex: '(?is)^\(\s*(r#*)?"[\s\\]*(select\s.*\sfrom|update\s.*\sset|delete\s+from|insert\s+into)\s.*''%?\{[a-z_]*\}%?'''
    follows: {follows: {regex: ^format$}}
    inside:
      stopBy: {kind: function_item}
      kind: function_item
      has: {field: parameters, regex: ': (&str|&?String)\b'}
      not: {regex: 'escape|quote|sanitiz|\.replace\(|information_schema|sqlite_master|(Path|Query|Form|Json)<'}
  examples:
    bad: >-
      fn find(name: &str) { query(&format!("SELECT * FROM users WHERE name = '{name}'")); }
    good: >-
      fn find(id: i64) { query(&format!("SELECT * FROM users WHERE id = '{id}'")); }

- id: rs-sleep-in-async
  severity: medium
  category: concurrency
  language: rust
  skip_tests: true
  message:
    en: "`thread::sleep` in an async function stops every task on this thread."
    zh: 在异步函数里调用 `thread::sleep` 会阻塞这个线程上的所有任务。
  fix:
    en: Await the runtime's own `sleep`.
    zh: 改为 await 异步运行时提供的 `sleep`。
  trigger: 'thread::sleep\('
  rule:
    kind: call_expression
    regex: '^(std::)?thread::sleep\('
    inside:
      stopBy: {any: [kind: function_item, kind: closure_expression]}
      any: [kind: async_block, {kind: function_item, has: {kind: function_modifiers, regex: async}}]
  examples:
    bad: async fn poll() { std::thread::sleep(pause); }
    good: async fn poll() { spawn_blocking(|| std::thread::sleep(pause)); }

- id: rs-result-discarded
  severity: medium
  language: rust
  skip_tests: true
  message:
    en: This call returns a new value and changes nothing, and its result is thrown away.
    zh: 这个调用只返回新值、不修改原值，而返回值被丢弃了，这一行没有效果。
  fix:
    en: Assign the result.
    zh: 把返回值赋给变量。
  trigger: '(?<=(?:^\s*|\{ )[\w.]+)\.(?:trim|to_|replace|saturating_|wrapping_|checked_).*;'
  rule:
    kind: expression_statement
    regex: '^[\w.]+\.((trim(_start|_end)?|to_(ascii_)?(lower|upper)case)\(\)|(saturating|wrapping|checked)_(add|sub|mul)\([^()]*\)|replace\(["''][^"'']*["''], "[^"]*"\));$'
  examples:
    bad: ["fn f() { name.trim(); }", "fn f() { self.left.saturating_sub(1); }"]
    good: ["fn f() { name.make_ascii_lowercase(); }", "fn f() { slot.replace(order); }"]
