- id: rs-none-then-unwrap
  severity: high
  language: rust
  message:
    en: "`$A` is unwrapped exactly when it holds no value, which panics; `&&` and `||` are probably swapped."
    zh: "恰好在 `$A` 没有值时对它调用 `unwrap`，会导致 panic，`&&` 和 `||` 很可能写反了。"
  trigger: '\.is_(?:(?:none|err)\(\) &&|(?:some|ok)\(\) \|\|).*\.(?:unwrap|expect)\('
  pattern: [$A.is_none() && $B, $A.is_err() && $B, $A.is_some() || $B, $A.is_ok() || $B]
  constraints:
    B: {has: {stopBy: end, any: [pattern: $A.unwrap(), pattern: $A.as_ref().unwrap(), pattern: $A.expect($_)]}}
  examples:
    bad: fn f() { if user.is_none() && user.unwrap().active { greet(); } }
    good: fn f() { if user.is_none() || user.unwrap().active { greet(); } }

- id: rs-error-not-returned
  severity: high
  language: rust
  skip_tests: true
  message:
    en: The error is created but not returned, so execution carries on.
    zh: 错误只是被创建而没有返回，程序会继续往下执行。
  fix:
    en: Write `return Err(...)`, or use `bail!`.
    zh: 应写成 `return Err(...)`，或改用 `bail!`。
  trigger: '(?<=^\s*|\{ )(?:Err(?:::<.*>)?|(?:\w+::)?(?:anyhow|eyre)!)\('
  rule:
    kind: expression_statement
    regex: ;$
    has:
      any:
        - {kind: call_expression, has: {field: function, regex: '^Err(::<.*>)?$'}}
        - {kind: macro_invocation, regex: '^(\w+::)?(anyhow|eyre)!'}
  examples:
    bad: ['fn f() { if total < 0 { anyhow!("negative"); } }', "fn f() { if total < 0 { Err::<(), _>(Negative); } }"]
    good: ["fn f() { if total < 0 { Err(Negative)?; } }", "fn f() { Err(Negative) }"]

- id: rs-remove-while-iterating
  severity: high
  language: rust
  message:
    en: "The range was fixed before `$ITEMS` shrank, so after a removal this loop skips an item and runs past the end."
    zh: "循环范围在 `$ITEMS` 变短之前就已确定，删除元素后会漏掉下一个元素并越界。"
  fix:
    en: Use `retain`.
    zh: 改用 `retain`。
  trigger: 'remove\(\w+\)'
  pattern: [$ITEMS.remove($INDEX), $ITEMS.swap_remove($INDEX)]
  rule:
    inside:
      stopBy: end
      kind: for_expression
      all:
        - has: {field: pattern, pattern: $INDEX}
        - has: {field: value, kind: range_expression, has: {pattern: $ITEMS.len()}}
        - not: {regex: '\b(break|return)\b'}
  examples:
    bad: fn f() { for i in 0..orders.len() { if orders[i].paid { orders.remove(i); } } }
    good: fn f() { for i in (0..orders.len()).rev() { if orders[i].paid { orders.remove(i); } } }

- id: rs-self-assignment
  severity: medium
  language: rust
  skip_tests: true
  message:
    en: "`$NAME` is assigned to itself, which changes nothing; one side was probably meant to be something else."
    zh: "`$NAME` 被赋值给了它自己，没有任何效果，其中一侧很可能写错了。"
  trigger: ' = ([\w.]++);(?<=(?<!let|mut)\s\1 = \1;)'
  pattern: $NAME = $NAME
  examples:
    bad: fn f() { self.name = self.name; }
    good: fn f() { let name = name; self.name = name; }

- id: rs-guard-dropped
  severity: high
  category: concurrency
  language: rust
  skip_tests: true
  message:
    en: "`let _` drops the guard at once, so the code after it runs without the lock or permit."
    zh: "`let _` 会立即释放 guard，后面的代码并没有持有锁或许可。"
  fix:
    en: Give it a name, such as `_guard`.
    zh: 给它起个名字，例如 `_guard`。
  trigger: 'let _ = .*\.(?:lock|read|write|acquire\w*)\(\)'
  rule:
    kind: let_declaration
    regex: '^let _ = [\w.]+\.(lock|read|write|acquire(_owned)?)\(\)(\.await)?(\.unwrap\(\)|\.expect\("[^"]*"\)|\?)?;$'
    not: {regex: '\.(read|write)\(\)(\.await\?|\?)?;$'}  # these may be a device's
    precedes: {stopBy: end, not: {regex: '^(\}|//)'}}
  examples:
    bad: fn f() { let _ = gate.lock().await; pay(); }
    good: ["fn f() { let _guard = gate.lock().await; pay(); }", "fn f() { let _ = gate.lock().await; }"]

- id: rs-dangling-pointer
  severity: high
  language: rust
  message:
    en: The `CString` is freed at the end of this statement, so the pointer dangles.
    zh: "`CString` 在这条语句结束时就被释放了，这个指针是悬空的。"
  fix:
    en: Keep the `CString` in a variable for as long as the pointer is used.
    zh: 把 `CString` 保存在变量中，直到指针用完为止。
  trigger: 'as_ptr\(\)'
  rule:
    kind: let_declaration
    has: {field: value, regex: '(?s)^(\w+::)*CString::new\(.*(\.unwrap\(\)|\.expect\("[^"]*"\)|\?)\s*\.as_ptr\(\)$'}
  examples:
    bad: fn f() { let name = CString::new(text).unwrap().as_ptr(); }
    good: fn f() { puts(CString::new(text).unwrap().as_ptr()); }

- id: rs-date-format
  severity: high
  language: rust
  skip_tests: true
  message:
    en: "This format mixes up its letters: `%m` is the month, `%M` the minutes, and `%G` the week-based year."
    zh: "这个格式用错了字母：`%m` 是月份，`%M` 是分钟，`%G` 是按周计算的年份。"
  trigger: '%[YHG]'
  regex: '"[^"]*(?:%Y[-/]%M[-/]%d|%H:%m|%G[-/]?%m)'
  unless: '^\s*//|(?i)date_format\('
  examples:
    bad: [let day = paid.format("%Y-%M-%d");, 'let at = paid.format("%H:%m:%S");']
    good: let at = paid.format("%Y-%m-%d %H:%M");

- id: rs-decimal-file-mode
  severity: high
  language: rust
  message:
    en: "`$2` is decimal, so this sets other permissions than it seems to."
    zh: "`$2` 是十进制数，实际设置的权限与看上去的不同。"
  trigger: 'mode\(0?[4-7]'
  regex: '((?:\.mode|from_mode|set_mode)\()0?([4-7][0-7][045])(?<!420|484|504)(?=\))'
  unless: '^\s*//'
  rewrite: ${1}0o$2
  examples:
    bad: permissions.set_mode(644);
    fixed: permissions.set_mode(0o644);
    good: [permissions.set_mode(0o644);, permissions.set_mode(420);]

- id: rs-format-without-macro
  severity: medium
  language: rust
  skip_tests: true
  message:
    en: "`expect` takes plain text, so the braces are printed as they stand and the value is left out."
    zh: "`expect` 只接受普通文本，花括号会被原样输出，其中的值不会出现。"
  fix:
    en: Use `unwrap_or_else(|error| panic!(...))`.
    zh: 改用 `unwrap_or_else(|error| panic!(...))`。
  trigger: '\.expect\("'
  regex: '\.expect\("[^"{]*[ :=]\{(?:[a-z_]+(?::#?\?)?|:\?)\}[^"]*"\)'
  unless: '^\s*//'
  examples:
    bad: let order = find(id).expect("no order {id}");
    good: [let order = find(id).expect("no such order");, 'let route = parse().expect("/orders/{id}");']
