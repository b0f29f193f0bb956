- id: py-assert-tuple
  severity: high
  language: python
  message:
    en: This asserts a tuple, which is always true, so it can never fail.
    zh: 这里断言的是一个元组，恒为真，断言永远不会失败。
  trigger: 'assert ?\('
  pattern: assert ($TEST, $TEXT)
  rewrite: assert $TEST, $TEXT
  examples:
    bad: assert (total > 0, "empty order")
    fixed: assert total > 0, "empty order"
    good: ['assert (total > 0), "empty order"', "assert (a, b) == pair"]

- id: py-exception-not-raised
  severity: high
  language: python
  skip_tests: true
  message:
    en: The exception is created but not raised, so execution carries on.
    zh: 异常只是被创建而没有抛出，程序会继续往下执行。
  trigger: '(?<=^ *[A-Za-z]*)(?:Error|Exception)\('
  rule:
    kind: call
    pattern: $CALL
    has: {field: function, regex: '^([A-Z][A-Za-z]+Error|[A-Za-z]*Exception)$', not: {regex: "^(Set|Print|Log|Show|Raise|Throw|Report|Handle|Check)[A-Z]"}}
    inside: {kind: expression_statement}
  rewrite: raise $CALL
  examples:
    bad: "if total < 0:\n    ValueError('negative')"
    fixed: "if total < 0:\n    raise ValueError('negative')"
    good: "errors = [\n    ValueError('negative'),\n]"

- id: py-raise-not-implemented
  severity: medium
  language: python
  message:
    en: "`NotImplemented` is not an exception, so this raises a `TypeError`."
    zh: "`NotImplemented` 不是异常类，这里实际会抛出 `TypeError`。"
  trigger: 'raise NotImplemented\b'
  pattern: [raise NotImplemented($$$TEXT), raise NotImplemented]
  rewrite: [raise NotImplementedError($$$TEXT), raise NotImplementedError]
  examples:
    bad: [raise NotImplemented, raise NotImplemented("later")]
    fixed: [raise NotImplementedError, raise NotImplementedError("later")]
    good: raise NotImplementedError

- id: py-except-or
  severity: high
  language: python
  message:
    en: "`except A or B` catches only the first class."
    zh: "`except A or B` 只会捕获第一个异常类。"
  trigger: 'except .* or '
  pattern: $A or $B
  rule:
    inside: {any: [kind: except_clause, {kind: as_pattern, inside: {kind: except_clause}}]}
  constraints:
    A: {not: {kind: boolean_operator}}
  rewrite: ($A, $B)
  examples:
    bad: "try:\n    pay()\nexcept KeyError or ValueError:\n    undo()"
    fixed: "try:\n    pay()\nexcept (KeyError, ValueError):\n    undo()"
    good: "try:\n    pay()\nexcept (KeyError, ValueError):\n    a or b"

- id: py-or-constant
  severity: high
  language: python
  message:
    en: "`or $C` is always true here: it is not compared with `$A`."
    zh: "`or $C` 并没有与 `$A` 比较，这个条件恒为真。"
  trigger: '==.* or ["''1-9]'
  pattern: $A == $B or $C
  constraints:
    C: {any: [kind: string, kind: integer], not: {regex: "^(0|''|\"\")$"}}
  rule:
    inside: {any: [kind: if_statement, kind: elif_clause, kind: while_statement]}
  rewrite: $A in ($B, $C)
  examples:
    bad: "if state == 'paid' or 'sent':\n    ship()"
    fixed: "if state in ('paid', 'sent'):\n    ship()"
    good: "if state == 'paid' or 'sent' in tags:\n    ship()"

- id: py-result-discarded
  severity: medium
  language: python
  skip_tests: true
  message:
    en: "Strings never change in place, and the result of `$METHOD` is thrown away."
    zh: "字符串不可变，`$METHOD` 的返回值被丢弃了，这一行没有效果。"
  trigger: '(?<=^ *[\w.]+)\.(?:[lr]?strip|lower|upper|removeprefix|removesuffix|replace)\('
  pattern: $TEXT.$METHOD($$$ARGUMENTS)
  rule:
    inside:
      kind: expression_statement
      not:
        any:
          - inside: {inside: {kind: try_statement}}
          # A notebook displays the last expression of a cell.
          - follows: {stopBy: end, regex: '^# %%'}
            not: {precedes: {stopBy: {regex: '^# %%'}, not: {kind: comment}}}
    not: {inside: {stopBy: end, kind: module, regex: '[Tt]kinter|Qt'}}  # widgets have lower()
    regex: '^[\w.]+\.((strip|lower|upper)\(\)|([lr]?strip|removeprefix|removesuffix)\([^()]+\)|replace\(["''][^"'']*["''], *["''][^"'']*["'']\))$'
  constraints:
    TEXT: {not: {regex: "^(self|os|cls)$"}}
  rewrite: $TEXT = $TEXT.$METHOD($$$ARGUMENTS)
  examples:
    bad: [name.strip(), 'name.replace("-", "")', "# %%\nname.strip()\nprint(name)"]
    fixed: name = name.strip()
    good: [name = name.strip(), path.replace(target), "# %%\nname.strip()  # shown\n# %%\nprint(name)"]

- id: py-remove-while-iterating
  severity: high
  language: python
  message:
    en: "Removing from `$ITEMS` while looping over it skips items or raises an error."
    zh: "遍历 `$ITEMS` 的同时删除元素，会漏掉元素或抛出异常。"
  fix:
    en: "Loop over a copy: `list($ITEMS)`."
    zh: "改为遍历副本：`list($ITEMS)`。"
  trigger: '\.remove\(|del \w'
  pattern: [$ITEMS.remove($ITEM), "del $ITEMS[$ITEM]"]
  rule:
    # Picking one item by equality leaves nothing else to find.
    not: {inside: {stopBy: {kind: for_statement}, kind: if_statement, has: {field: condition, kind: comparison_operator, regex: ==, has: {pattern: $ITEM}}}}
    inside:
      stopBy: end
      kind: for_statement
      all:
        - has: {field: left, pattern: $ITEM}
        - has: {field: right, pattern: $ITEMS}
        - not: {has: {stopBy: end, any: [kind: break_statement, kind: return_statement]}}
  examples:
    bad: "for order in orders:\n    if order.paid:\n        orders.remove(order)"
    good:
      - "for order in list(orders):\n    orders.remove(order)"
      - "for order in orders:\n    orders.remove(order)\n    break"
      - "for key in keys:\n    if key == own:\n        keys.remove(key)"

- id: py-debugger
  severity: medium
  language: python
  message:
    en: A debugger call was left in; it stops the process here.
    zh: 遗留了调试断点，进程运行到这里会停住。
  trigger: 'breakpoint\(\)|\.set_trace\(\)'
  pattern: [breakpoint(), pdb.set_trace(), ipdb.set_trace()]
  rule:
    not:
      inside:
        stopBy: end
        any:
          - {kind: if_statement, has: {field: condition, regex: "(?i)debug|pdb"}}
          - {kind: function_definition, has: {field: name, regex: "(?i)debug|pdb|break|trace"}}
  examples:
    bad: breakpoint()
    good: "if options.debug:\n    breakpoint()"

- id: py-request-executed
  severity: critical
  category: security
  language: python
  skip_tests: true
  message:
    en: Data from the request is run as code or as a shell command, so any caller can take over the server.
    zh: 请求中的数据被当作代码或 shell 命令执行，调用方可借此控制服务器。
  fix:
    en: Parse it with `json.loads`, or pass a command its arguments as a list, without a shell.
    zh: 改用 `json.loads` 解析；执行命令时以列表传参，不要经过 shell。
  trigger: '\b(?:eval|exec|os\.system|os\.popen|pickle\.loads)\(|shell=True'
  pattern:
    - eval($INPUT)
    - exec($INPUT)
    - os.system($INPUT)
    - os.popen($INPUT)
    - pickle.loads($INPUT)
    - subprocess.$_($INPUT, $$$)
  constraints:
    INPUT: {regex: '\brequest\.(args|form|values|GET|POST|data|body|json|get_json|query_params|cookies|headers)\b', not: {regex: 'quote\('}}
  examples:
    bad:
      - total = eval(request.args["sum"])
      - subprocess.run("ping " + request.args["host"], shell=True)
    good: subprocess.run(["ping", request.args["host"]])

- id: py-unsafe-yaml
  severity: high
  category: security
  language: python
  skip_tests: true
  message:
    en: This document comes over the network, and without a safe loader `yaml.load` can run code from it.
    zh: 这份文档来自网络，不使用安全的 Loader 时，`yaml.load` 可能执行其中的代码。
  trigger: 'yaml\.load\('
  pattern:
    - yaml.load($TEXT)
    - yaml.load($TEXT, Loader=yaml.Loader)
    - yaml.load($TEXT, Loader=yaml.UnsafeLoader)
  constraints:
    TEXT: {regex: '\b(requests?|resp|response)\.|\burlopen\('}
  # ruamel's loader objects are often called `yaml` too.
  rule:
    not: {inside: {stopBy: end, kind: module, regex: 'ruamel|\byaml = '}}
  rewrite: yaml.safe_load($TEXT)
  examples:
    bad: config = yaml.load(request.data)
    fixed: config = yaml.safe_load(request.data)
    good:
      - yaml.load(request.data, Loader=yaml.SafeLoader)
      - yaml.load(own_settings, Loader=yaml.Loader)
      - "yaml = YAML()\nyaml.load(request.data)"

- id: py-assert-message
  severity: high
  language: python
  message:
    en: This asserts a message or an exception, which is always true, so it can never fail.
    zh: 这里断言的是一段文字或一个异常对象，恒为真，断言永远不会失败。
  fix:
    en: Raise an exception, or put the condition first.
    zh: 改为抛出异常，或把条件写在前面。
  trigger: 'assert ?\(?(?:f?["'']|\w*(?:Error|Exception)\b)'
  rule:
    kind: assert_statement
    has:
      nthChild: 1
      any:
        - {kind: string, regex: '\w \w'}
        - {kind: parenthesized_expression, has: {kind: string, regex: '\w \w'}}
        - {kind: call, has: {field: function, regex: '^(([A-Z]\w+)Error|Exception|["''].*\w \w.*["'']\.format)$'}}
  examples:
    bad: ['assert "no such state"', 'assert ValueError("no such state")']
    good: ['assert "no such state" in text', 'assert known, "no such state"']

- id: py-raise-text
  severity: medium
  language: python
  skip_tests: true
  message:
    en: A string is not an exception, so this raises a `TypeError` and the message is lost.
    zh: 字符串不是异常，这里实际会抛出 `TypeError`，原本的信息也会丢失。
  fix:
    en: Wrap it in an exception, such as `ValueError(...)`.
    zh: 用异常类包装它，例如 `ValueError(...)`。
  trigger: 'raise ?\(?f?["'']'
  rule:
    kind: raise_statement
    regex: '^raise ?\(?f?["'']'
  examples:
    bad: [raise "no such state", 'raise ("no state {}".format(state))']
    good: raise ValueError("no such state")

- id: py-format-without-field
  severity: medium
  language: python
  skip_tests: true
  message:
    en: This string has no `{}`, so `format` leaves its arguments out.
    zh: 这个字符串里没有 `{}`，`format` 的参数不会出现在结果中。
  trigger: '["'']\.format\((?<=%[sd][^{}\n]*)'
  pattern: $TEXT.format($$$)
  constraints:
    TEXT: {kind: string, regex: '%[sd]', not: {regex: '\{'}}
  rule:
    not: {regex: 'format\(\)$'}
  examples:
    bad: text = "no order %s".format(number)
    good: ['text = "no order {}".format(number)', 'sql = "DELETE FROM {} WHERE id = %s".format(table)']
