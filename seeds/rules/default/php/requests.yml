# Text from a request that reaches a dangerous call in the same function.
- id: php-request-in-sql
  severity: critical
  category: security
  language: php
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and is joined into this SQL, so any caller can change the query (SQL injection)."
    zh: "`$VALUE` 来自请求却被直接拼进了 SQL，调用方可借此改变语句含义（SQL 注入）。"
  fix:
    en: Put a placeholder in the SQL, and pass the value as a parameter.
    zh: 在 SQL 中使用占位符，把值作为参数传入。
  trigger: '(?i)(?:\b(?:select|update|insert|where|and|or|values|set|by|limit) |raw\(|query\(|where\().*\$|["''] ?\. ?\$|[=(,] ?''\{?\$'
  flow: &request
    source:
      any: [kind: subscript_expression, kind: member_call_expression, kind: member_access_expression, kind: function_call_expression, kind: scoped_call_expression]
      regex: >-
        (?x)^( \$_(GET|POST|REQUEST|COOKIE)\[.*\]
        | (\$request|\$req|\$this->(request|input)|request\(\))->((query|request)->)?(input|get|post|query|param|get(Get|Post|Var))\(['"][a-zA-Z0-9_.-]+['"][^()]*\)
        | (request|input|(Request|Input)::(get|input))\(['"][a-zA-Z0-9_.-]+['"][^()]*\)
        | \$request->[a-z_]*(name|email|title|keyword|search|sort|host)
        | file_get_contents\(.php://input.\) )$
      not:
        any:
          - regex: ',.*(FILTER_|["''](int|intval|float|floatval|htmlspecialchars|addslashes)["''])'  # a framework's filter
          - &condition {precedes: {regex: '^\?$', not: {precedes: {regex: '^:$'}}}}  # of `a ? b : c`
    # Any other call, and any other cast, may have made the text safe.
    carrier:
      any:
        - kind: encapsed_string
        - kind: heredoc
        - kind: heredoc_body
        - {kind: parenthesized_expression, not: *condition}
        - kind: error_suppression_expression
        - kind: arguments
        - kind: argument
          not:  # one that `sprintf` writes as a number
            any:
              - {nthChild: 2, inside: {regex: '^\(([^%]|%%)*%[\d.]*[duf]'}}
              - {nthChild: 3, inside: {regex: '^\((([^%]|%%)*%[^%]){1}([^%]|%%)*%[\d.]*[duf]'}}
              - {nthChild: 4, inside: {regex: '^\((([^%]|%%)*%[^%]){2}([^%]|%%)*%[\d.]*[duf]'}}
              - {nthChild: 5, inside: {regex: '^\((([^%]|%%)*%[^%]){3}([^%]|%%)*%[\d.]*[duf]'}}
        - kind: conditional_expression
        - {kind: cast_expression, regex: ^\(string}
        - &joined {kind: binary_expression, has: {field: operator, regex: '^(\.|\?\?)$'}}
        - {kind: augmented_assignment_expression, has: {field: operator, regex: '^\.=$'}}
        - kind: function_call_expression
          regex: '^([lr]?trim|(raw)?urldecode|base64_decode|stripslashes|strto(lower|upper)|sprintf)\s*\('
          not: {any: [*condition, &only-numbers {regex: '^sprintf[^%]*(%[\d.]*[duf][^%]*)+$'}]}
    assignment:
      any:
        - kind: assignment_expression
          # Not a property: its object may store the text, or clean it.
          all: [has: &target {field: left, pattern: $TARGET, not: {regex: '->|::'}}, has: {field: right, pattern: $TEXT}]
          # An `else` that only sets a default leaves the other branch's text in the variable.
          not:
            regex: '= ?(\d+|null|["''][^$]*["''])$'
            inside: {inside: {any: [kind: else_clause, {regex: '^[^;]*;\s*\}$', inside: {kind: else_clause}}]}}
        - {kind: augmented_assignment_expression, pattern: $TEXT, has: *target}
        - kind: variable_name
          pattern: $TARGET
          inside: {any: [kind: list_literal, kind: pair, kind: by_ref, kind: foreach_statement, kind: simple_parameter, kind: catch_clause]}
    check:
      any:
        - kind: arguments
          follows: {regex: '(?i)^\\?is_|ctype_|in_array|array_search|preg_match|filter_var|realpath|valid|verify|check|allow|settype', not: {regex: '^\\?is_(array|string|null|file|dir)$'}}
        - {kind: argument, nthChild: 1, inside: {follows: {regex: key_exists$}}}
        - {kind: parenthesized_expression, inside: {kind: switch_statement}}
        - {kind: binary_expression, regex: '^\S+ ?[=!]==? ?["''][a-zA-Z0-9_.-]+["'']$'}
        - {kind: binary_expression, regex: '^["''][a-zA-Z0-9_.-]+["''] ?[=!]==? ?\S+$'}
        - {kind: binary_expression, regex: '^(\(string\) ?)?(\(int\) ?|intval\()\S+ [=!]==? \$\S+$'}
        # All of a request's fields, replaced with what some function makes of them.
        - kind: variable_name
          regex: '^\$_[A-Z]+$'
          inside:
            stopBy: {kind: assignment_expression}
            kind: assignment_expression
            regex: '^\$_[A-Z]+(\[\$\w+\])? ?= ?[\w$>:-]+\('
            not: {regex: 'trim|strip_?slashes|decode|merge'}
          nthChild: 1
        # A key of some other array, or only the condition of `a ? b : c`.
        - any: [kind: variable_name, kind: subscript_expression]
          inside:
            any:
              - {kind: conditional_expression, has: {field: body, regex: .}}
              - {kind: subscript_expression, inside: {inside: {follows: {regex: ^(isset|empty)$}}}}
          all: [any: [precedes: {regex: '^\?$'}, follows: {regex: '^\[$'}]]
    function: {any: [kind: function_definition, kind: method_declaration]}
  rule:
    any:
      - any: [kind: encapsed_string, kind: heredoc, *joined, kind: function_call_expression]
        regex: >-
          (?sx)^(sprintf\(\s*)?(["']|<<<\S+)\s*
          ( (?i:select\s.*\sfrom\s|update\s+\S+(\s*\.\s*\S+)*\s+set\s.*=|delete\s+from\s.*where|(insert|replace)\s+into\s.*(\(|values|set\s))
          | UPDATE\s+\S+(\s*\.\s*\S+)*\s+SET\s | DELETE\s+FROM\s | (INSERT|REPLACE)\s+INTO\s
          | (?i:where|and|or)\s+[\w.`]+\s*(=|(?i:like|in)\s) | (?i:order\s+by)\s )
        not: {any: [inside: {kind: binary_expression}, regex: '(?i)^\W+select (an?|the|one|your) ', *only-numbers]}
      - {kind: argument, nthChild: 1, regex: '^["''][\w.`]+ ?(=|(?i:like))', inside: {inside: {has: {field: name, regex: '^(and|or)?[wW]here$'}}}}
      - {kind: argument, regex: '^\$_', inside: {follows: {regex: '^(mysqli?|pg)_query$'}}}
      - kind: argument
        nthChild: 1
        inside: {inside: {has: {field: name, regex: '^(raw|(where|orWhere|having|orderBy|groupBy|select)Raw)$'}}}
  examples:
    bad:
      - <?php $db->query("SELECT * FROM users WHERE id = " . $_GET['id']);
      - <?php $db->query("DELETE FROM users WHERE name = '{$_POST['name']}'");
      - <?php $name = trim($_POST['name'] ?? ''); $sql = "SELECT * FROM users WHERE name = '$name'";
      - <?php if (isset($_GET['q'])) { $q = $_GET['q']; } $like = "%$q%"; $sql .= " AND name LIKE '$like'";
      - <?php function find($request) { return User::whereRaw("name = '" . $request->input('name') . "'"); }
      - <?php if ($given) { $by = $_GET['by']; } else { $by = 'id'; } $db->query("SELECT * FROM users ORDER BY $by");
      - <?php if (is_numeric($_GET['id'])) $db->query("DELETE FROM users WHERE name = " . $_GET['name']);
      - <?php $sql = sprintf("UPDATE users SET name = '%s'", $_POST['name']);
    good:
      - <?php $db->query("SELECT * FROM users WHERE id = ?", [$_GET['id']]);
      - <?php $ids = $_GET['ids']; $parts = numbers($ids); $ids = implode(',', $parts); $db->query("SELECT * FROM users WHERE id IN ($ids)");
      - <?php $db->query("SELECT * FROM users WHERE id = " . (int) $_GET['id']);
      - <?php $id = $_GET['id']; $id = intval($id); $db->query("SELECT * FROM users WHERE id = $id");
      - <?php $id = $_GET['id']; if (is_numeric($id)) { $db->query("SELECT * FROM users WHERE id = $id"); }
      - >-
        <?php $by = $_GET['by'] ? 'name' : 'id'; $db->query("SELECT * FROM users ORDER BY $by");
      - <?php $id = $_GET['id']; function find($id) { return query("SELECT * FROM users WHERE id = $id"); }
      - <?php if ($all) { every(); } else { $ids = $_GET['ids']; $ids = '0'; $db->query("SELECT * FROM users WHERE id IN ($ids)"); }
      - <?php check_input('id', $_GET, NUMBER); $db->query("SELECT * FROM users WHERE id = " . $_GET['id']);
      - <?php $sql = sprintf("SELECT * FROM users WHERE id = %d", $_GET['id']);

- id: php-request-executed
  severity: critical
  category: security
  language: php
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and is run as code or as a shell command, so any caller can take over the server."
    zh: "`$VALUE` 来自请求却被当作代码或 shell 命令执行，调用方可借此控制服务器。"
  fix:
    en: Choose the action from a fixed list, and pass a command's arguments through `escapeshellarg`.
    zh: 从固定的列表中选择要执行的操作；命令的参数要先经过 `escapeshellarg`。
  trigger: '(?i)\b(?:eval|assert|system|(?:shell_)?exec|passthru|popen|proc_open|call_user_func\w*)\s*\(|`.*\$'
  flow: *request
  rule:
    any:
      - kind: argument
        nthChild: 1
        inside: {inside: {kind: function_call_expression, has: {field: function, regex: '(?i)^\\?(eval|assert|system|(shell_)?exec|passthru|popen|proc_open|call_user_func(_array)?)$'}}}
        not: {regex: '^["'']\w+["'']?\s*\.|^"\w+\{?\$', inside: {inside: {regex: ^call}}}  # a prefix limits the choice
      - kind: shell_command_expression
  examples:
    bad:
      - eval($_POST["c"]);
      - <?php $host = $_GET['host']; $command = "ping $host"; echo shell_exec($command);
      - <?php echo `ping {$_GET['host']}`;
    good:
      - <?php system('ping ' . escapeshellarg($_GET['host']));
      - <?php $db->exec($_GET['id']);
      - <?php exec('uptime', $_GET['lines']);

- id: php-request-unserialized
  severity: critical
  category: security
  language: php
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request, so through `unserialize` any caller can create objects and run their code."
    zh: "`$VALUE` 来自请求，调用方可借 `unserialize` 创建任意对象并执行其中的代码。"
  fix:
    en: Use `json_decode`.
    zh: 改用 `json_decode`。
  trigger: 'unserialize\s*\('
  flow: *request
  rule:
    kind: arguments
    follows: {regex: '^\\?unserialize$'}
    all: [not: {regex: allowed_classes}]
  examples:
    bad: <?php $cart = unserialize(base64_decode($_COOKIE['cart']));
    good: ["<?php $cart = unserialize($_COOKIE['cart'], ['allowed_classes' => false]);", "<?php $cart = unserialize($row['cart']);"]

- id: php-request-echoed
  severity: high
  category: security
  language: php
  skip_tests: true
  message:
    en: "`$VALUE` comes from the request and is written into the page unescaped, so a link can run a script in it (XSS)."
    zh: "`$VALUE` 来自请求，未经转义就写入了页面，攻击者可借链接在页面中执行脚本（XSS）。"
  fix:
    en: Pass it through `htmlspecialchars`.
    zh: 先用 `htmlspecialchars` 转义。
  trigger: '(?:\b(?:echo|print|die|exit)\b|<\?=|["''] ?<[a-z]).*\$'
  flow: *request
  rule:
    all:
      - any:
          - kind: echo_statement
          - kind: print_intrinsic
          - {kind: sequence_expression, inside: {kind: echo_statement}}
          - kind: exit_statement
          - {kind: arguments, follows: {regex: ^(die|exit)$}}
          - any: [*joined, kind: encapsed_string]
            regex: '^.\s*<(p|a|b|div|span|pre|h\d|td|tr|li|input|option|script)\b'
            inside: {any: [kind: assignment_expression, kind: augmented_assignment_expression]}
          - {kind: expression_statement, follows: {regex: '^_:$'}}
      - not: {inside: {stopBy: end, kind: program, regex: '[tT]ype: ?(text/(plain|csv)|application/|image/)'}}
  examples:
    bad:
      - <?php echo "Hello, " . $_GET['name'];
      - <?php $html .= '<p>Hello, ' . $_GET['name'] . '</p>';
      - <p>It's <?= $_GET['name'] ?></p>
      - <p>It's <?php $name = $_GET['name']; ?></p><b><?php echo $name ?></b>
    good:
      - <?php $user->name = $_POST['name']; echo $user->name;
      - <?php echo "Hello, " . htmlspecialchars($_GET['name']);
      - >-
        <?php echo $_GET['tab'] == 'all' ? 'selected' : '';
      - >-
        <?php echo $_GET['open'] ? 'open' : '';
