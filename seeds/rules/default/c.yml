- id: c-format-string
  severity: high
  category: security
  language: &languages [c, cpp]
  skip_tests: true
  message:
    en: "`$TEXT` comes from outside and is used as the format, so a `%` in it reads or writes stray memory."
    zh: "`$TEXT` 来自外部却被当作格式串使用，其中的 `%` 会导致非法的内存读写。"
  trigger: 'printf\((?:\w+, ?)?[a-z][\w.>\[\]-]*(?:\(\))?\)'
  pattern: [printf($TEXT), "fprintf($OUT, $TEXT)", "sprintf($OUT, $TEXT)"]
  constraints:
    TEXT: {regex: '^[a-z][\w.>\[\]-]*(\.c_str\(\))?$', not: {regex: "(?i)fmt|format|usage|help"}}
  rule:
    any:
      - regex: '\bargv\[[^0]'
      - inside:
          stopBy: end
          kind: function_definition
          regex: gets|getline|read|recv|scanf
          has:
            stopBy: end
            kind: call_expression
            all:
              - has: {field: function, regex: '^(std::)?(fgets|gets|getline|f?read|recv(from)?|f?scanf)$'}
              - has: {field: arguments, has: {pattern: $TEXT}}
  rewrite: ['printf("%s", $TEXT)', 'fprintf($OUT, "%s", $TEXT)', 'sprintf($OUT, "%s", $TEXT)']
  examples:
    bad: ["void f() { fgets(name, 9, in); printf(name); }", "void f() { printf(argv[1]); }"]
    fixed: void f() { fgets(name, 9, in); printf("%s", name); }
    good:
      - void f() { printf("done"); }
      - void f() { snprintf(place, 9, "line %d", line); printf(place); }

- id: c-memset-swapped
  severity: high
  language: *languages
  message:
    en: The length is 0, so nothing is cleared; the last two arguments are swapped.
    zh: 长度为 0，什么也不会被清零；后两个参数写反了。
  trigger: 'memset\(.*, ?0\)'
  pattern: memset($BUFFER, $SIZE, 0)
  constraints:
    SIZE: {not: {any: [kind: number_literal, kind: char_literal]}}
  rewrite: memset($BUFFER, 0, $SIZE)
  examples:
    bad: void f() { memset(key, sizeof(key), 0); }
    fixed: void f() { memset(key, 0, sizeof(key)); }
    good: void f() { memset(key, 0, sizeof(key)); }

- id: c-sizeof-pointer
  severity: high
  language: *languages
  message:
    en: "`$VALUE` is a pointer here, so `sizeof` gives the size of the pointer and not of the buffer."
    zh: "这里的 `$VALUE` 是指针，`sizeof` 得到的是指针的大小，而不是缓冲区的大小。"
  trigger: '\((\w+), .*sizeof\(\1\)'
  pattern:
    - memset($VALUE, $_, sizeof($VALUE))
    - memcpy($VALUE, $_, sizeof($VALUE))
    - strncpy($VALUE, $_, sizeof($VALUE))
    - snprintf($VALUE, sizeof($VALUE), $$$)
  flow:
    source: &pointer
      kind: identifier
      inside: {field: declarator, any: [kind: pointer_declarator, {kind: array_declarator, inside: {kind: parameter_declaration}}]}
    assignment: {all: [*pointer, pattern: $TARGET, pattern: $TEXT]}
    check: {kind: identifier, inside: {field: declarator, kind: array_declarator, not: {inside: {kind: parameter_declaration}}}}
    function: {kind: function_definition}
  examples:
    bad: void f(char *key) { memset(key, 0, sizeof(key)); }
    good: void f() { char key[32]; memset(key, 0, sizeof(key)); }

- id: c-no-room-for-terminator
  severity: high
  category: security
  language: *languages
  message:
    en: "This leaves no room for the terminating zero that `strcpy` writes, so it overflows by one byte."
    zh: "没有给 `strcpy` 写入的结尾 `\\0` 留出空间，会越界一个字节。"
  trigger: 'malloc\(strlen\('
  pattern: malloc(strlen($TEXT))
  rule:
    inside: {stopBy: {kind: compound_statement}, kind: compound_statement, regex: strcpy, has: {stopBy: end, pattern: "strcpy($_, $TEXT)"}}
  rewrite: malloc(strlen($TEXT) + 1)
  examples:
    bad: void f() { char *copy = malloc(strlen(name)); strcpy(copy, name); }
    fixed: void f() { char *copy = malloc(strlen(name) + 1); strcpy(copy, name); }
    good: void f() { char *copy = malloc(strlen(name) + 1); strcpy(copy, name); }

- id: c-string-identity
  severity: high
  paths: ["*.c"]
  message:
    en: This compares addresses, not text.
    zh: 这里比较的是地址，而不是字符串内容。
  trigger: '[=!]= ?"'
  pattern: [$A == $TEXT, $A != $TEXT]
  constraints:
    TEXT: {kind: string_literal}
  rule:
    inside: {stopBy: end, kind: function_definition}
  rewrite: ["strcmp($A, $TEXT) == 0", "strcmp($A, $TEXT) != 0"]
  examples:
    bad: int f() { return state == "paid"; }
    fixed: int f() { return strcmp(state, "paid") == 0; }
    good: int f() { return state[0] == 'p'; }

- id: c-mask-precedence
  severity: high
  language: *languages
  message:
    en: "A comparison binds tighter than `&`, so `$MASK` is compared first and the mask is lost."
    zh: "比较运算的优先级高于 `&`，这里会先比较 `$MASK`，掩码没有起作用。"
  trigger: ' & \w+ [=!]= '
  pattern: [$A & $MASK == $B, $A & $MASK != $B]
  constraints:
    MASK: {regex: '^[A-Z\d]\w*$'}
  rewrite: [($A & $MASK) == $B, ($A & $MASK) != $B]
  examples:
    bad: int f() { return flags & READY == 0; }
    fixed: int f() { return (flags & READY) == 0; }
    good: int f() { return (flags & READY) == 0; }

- id: c-use-after-free
  severity: critical
  language: *languages
  message:
    en: "`$POINTER` is freed here and used again by the next statement."
    zh: "`$POINTER` 在这里被释放，下一条语句却又使用了它。"
  trigger: '\bfree\('
  rule:
    kind: expression_statement
    has: {pattern: free($POINTER)}
    precedes:
      any: [kind: expression_statement, kind: return_statement]
      has:
        stopBy: end
        any:
          - pattern: free($POINTER)
          - {kind: field_expression, has: {field: argument, pattern: $POINTER}}
      not: {regex: 'sizeof|&\w'}
  examples:
    bad:
      - void f() { free(node); node = node->next; }
      - void f() { free(node); free(node); }
    good: void f() { free(node->name); free(node); node = NULL; }

- id: cpp-unnamed-lock
  severity: high
  category: concurrency
  language: cpp
  message:
    en: This guard has no name, so it does not hold the mutex for the code after it.
    zh: 这个锁对象没有名字，不会为后面的代码持有互斥量。
  trigger: '_lock|lock_guard'
  regex: '(?<=^\s*)(std::(?:lock_guard|unique_lock|scoped_lock|shared_lock)(?:<[\w:]+>)?) ?(?=[({][\w.>*-]+[)}];)'
  rewrite: $1 guard
  examples:
    bad: std::unique_lock<std::mutex>(mutex_);
    fixed: std::unique_lock<std::mutex> guard(mutex_);
    good: std::unique_lock<std::mutex> lock(mutex_);

- id: cpp-dangling-c-str
  severity: high
  language: cpp
  message:
    en: The string is a temporary that ends with this statement, so the pointer dangles.
    zh: 这个字符串是临时对象，语句结束就会销毁，指针随即悬空。
  fix:
    en: Keep the `std::string` in a variable for as long as the pointer is used.
    zh: 用变量保存这个 `std::string`，直到指针不再使用。
  trigger: 'char ?\* ?\w+ = .*\)\.c_str\(\);'
  pattern: $TEXT.c_str()
  constraints:
    TEXT: {regex: '^std::(to_)?string\(.*\)$|\.substr\([^()]*\)$|(ss|stream|os)\.str\(\)$'}
  rule:
    inside: {kind: init_declarator}
  examples:
    bad: void f() { const char* id = std::to_string(n).c_str(); }
    good: void f() { const char* name = user.name().c_str(); }

- id: cpp-delete-array
  severity: high
  language: cpp
  message:
    en: "`$VALUE` came from `new[]`, so plain `delete` is undefined behaviour."
    zh: "`$VALUE` 由 `new[]` 分配，用不带 `[]` 的 `delete` 释放属于未定义行为。"
  trigger: '\bdelete \w+;'
  pattern: delete $VALUE
  rule: {not: {regex: '^delete\s*\['}}
  flow:
    # Only a declaration: an assignment is often one branch of two.
    source: {kind: new_expression, has: {kind: new_declarator}, inside: {kind: init_declarator}}
    assignment:
      any:
        - kind: init_declarator
          all: [has: {field: declarator, any: [&name {kind: identifier, pattern: $TARGET}, has: *name]}, has: {field: value, pattern: $TEXT}]
        - kind: assignment_expression
          all: [has: {field: left, pattern: $TARGET}, has: {field: right, not: {any: [has: {kind: new_declarator}, regex: ^(0|NULL|nullptr)$]}}]
        - all: [*name, inside: {any: [kind: pointer_declarator, kind: reference_declarator, {kind: for_range_loop, has: {field: declarator, pattern: $TARGET}}]}]
    function: {kind: function_definition}
  rewrite: delete[] $VALUE
  examples:
    bad: void f() { char* key = new char[32]; delete key; }
    fixed: void f() { char* key = new char[32]; delete[] key; }
    good: void f() { Key* key = new Key(32); delete key; }
