- id: cs-sql-injection
  severity: high
  category: security
  language: csharp
  skip_tests: true
  exclude: [migrations/, Migrations/]
  message:
    en: A parameter is joined into this SQL between quotes, so a quote in it changes the query (SQL injection).
    zh: 参数被直接拼进了 SQL 的引号之间，其中的引号会改变语句含义（SQL 注入）。
  fix:
    en: Put a placeholder in the SQL, and pass the value as a parameter.
    zh: 在 SQL 中使用占位符，把值作为参数传入。
  trigger: '''%?(?:\{|" ?\+)'
  utils:
    parameter:
      kind: identifier
      pattern: $NAME
      inside:
        stopBy: {kind: method_declaration}
        kind: method_declaration
        has: {field: parameters, has: {all: [has: {field: name, pattern: $NAME}, has: {field: type, regex: '^[sS]tring\??$'}]}}
        not: {regex: '(?i)escape|quote|sanitiz|\.Replace\("''"|information_schema|sqlite_master|\[Http(Get|Post)'}
  rule:
    regex: '(?is)^(string\.Format\(\s*)?[$@]*"+\s*(select\s.*\sfrom|update\s.*\sset|delete\s+from|insert\s+into)\s'
    any:
      - {kind: interpolated_string_expression, has: {kind: interpolation, follows: {regex: '''%?$'}, has: {matches: parameter}}}
      - {kind: binary_expression, all: [has: {field: left, regex: '''%?"$'}, has: {field: right, matches: parameter}]}
      - {kind: invocation_expression, regex: '''%?\{0\}', has: {kind: argument_list, has: {nthChild: 2, has: {matches: parameter}}}}
  examples:
    bad:
      - class A { void Find(string name) { db.Query($"SELECT * FROM users WHERE name = '{name}'"); } }
      - class A { void Find(string name) { db.Query("SELECT * FROM users WHERE name = '" + name + "'"); } }
      - class A { void Find(string name) { db.Query(string.Format("SELECT * FROM users WHERE name = '{0}'", name)); } }
    good: class A { void Find(Guid id) { db.Query($"SELECT * FROM users WHERE id = '{id}'"); } }

- id: cs-rethrow-loses-trace
  severity: low
  category: bug
  language: csharp
  skip_tests: true
  message:
    en: "`throw $ERROR;` starts the stack trace anew, so the place of the fault is lost."
    zh: "`throw $ERROR;` 会重置堆栈信息，异常真正发生的位置就丢失了。"
  trigger: 'throw \w+;'
  rule:
    kind: throw_statement
    all:
      - has: {kind: identifier, pattern: $ERROR}
      - inside: {stopBy: {kind: catch_clause}, kind: catch_clause, has: {kind: catch_declaration, has: {field: name, pattern: $ERROR}}}
  rewrite: throw;
  examples:
    bad: try { Pay(); } catch (Exception error) { Undo(); throw error; }
    fixed: try { Pay(); } catch (Exception error) { Undo(); throw; }
    good: try { Pay(); } catch (Exception error) { throw first; }

- id: cs-await-in-foreach
  severity: medium
  category: concurrency
  language: csharp
  message:
    en: "`ForEach` does not wait for an async lambda: the code after it runs first, and an exception ends the process."
    zh: "`ForEach` 不会等待异步 lambda：后面的代码会先执行，其中的异常还会导致进程退出。"
  fix:
    en: Use `foreach`, or `await Task.WhenAll(...)`.
    zh: 改用 `foreach`，或 `await Task.WhenAll(...)`。
  trigger: '\.ForEach\(.*async\b'
  rule:
    kind: invocation_expression
    all: [has: {field: function, regex: '\.ForEach$'}, has: {field: arguments, has: {regex: '(?s)^async\b.*\bawait\b'}}]
    inside: {kind: expression_statement}
  examples:
    bad: orders.ForEach(async order => await Save(order));
    good: await Parallel.ForEachAsync(orders, async (order, _) => await Save(order));

- id: cs-remove-while-iterating
  severity: high
  language: csharp
  message:
    en: "Changing `$ITEMS` inside a `foreach` over it throws `InvalidOperationException`."
    zh: "在 `foreach` 遍历 `$ITEMS` 时修改它，会抛出 `InvalidOperationException`。"
  fix:
    en: Use `RemoveAll`, or loop over `$ITEMS.ToList()`.
    zh: 改用 `RemoveAll`，或遍历 `$ITEMS.ToList()`。
  trigger: '\.(?:Remove|Add)\(\w+\);'
  pattern: [$ITEMS.Remove($ITEM), $ITEMS.Add($ITEM)]
  constraints:
    # Another object's collection may be a set or a DbSet, and those allow it.
    ITEMS: {regex: '^(this\.)?\w+$'}
  rule:
    all:
      - inside:
          stopBy: end
          kind: foreach_statement
          all:
            - has: {field: left, pattern: $ITEM}
            - has: {field: right, pattern: $ITEMS}
            - not: {regex: '\b(break|return)\b'}
      - not: {inside: {stopBy: end, kind: compilation_unit, regex: 'Concurrent|Immutable|HashSet'}}
  examples:
    bad: foreach (var order in orders) { if (order.Paid) orders.Remove(order); }
    good:
      - foreach (var order in orders.ToList()) { orders.Remove(order); }
      - foreach (var order in orders) { if (order.Paid) { orders.Remove(order); break; } }
