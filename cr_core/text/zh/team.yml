# The policy and a repository's .review/ folder. ../translation.py says how an entry is matched.

message:
  # Reading the policy
  "cannot read the policy {0}:": 无法读取统一策略 {0}
  "cannot read the policy:": 无法读取统一策略
  there is no such project, or the user of CR_GITLAB_TOKEN may not read its code; give it the Reporter role there:
    项目不存在，或 CR_GITLAB_TOKEN 的用户无权读取其代码；请在该项目中授予它 Reporter 角色
  If it is a project or group token, make the project internal: 如果使用项目令牌或群组令牌，请把该项目设为内部可见
  For a folder, set CR_POLICY to {0}: 如果指的是目录，请把 CR_POLICY 设为 {0}
  the policy {0} has no commit: 统一策略 {0} 还没有任何提交
  the policy {0} has no branch, tag or commit {1}: 统一策略 {0} 中没有名为 {1} 的分支、标签或提交
  reading the policy {0} takes CR_GITLAB_TOKEN, which is not set: 读取统一策略 {0} 需要 CR_GITLAB_TOKEN，但它未设置
  the policy {0} is not a folder: 统一策略 {0} 不是目录
  A project is named as group/project, and takes CR_GITLAB_URL and CR_GITLAB_TOKEN:
    如果指的是项目，请写成“群组/项目”，并设置 CR_GITLAB_URL 和 CR_GITLAB_TOKEN
  the policy {0} is over the limit of {1} files or {2} MB; give it a project or a folder of its own:
    统一策略 {0} 超过 {1} 个文件或 {2} MB 的上限，请为它单独建一个项目或目录
  CR_POLICY is blank; name a project or a folder, or unset it: CR_POLICY 为空；请指定项目或目录，或删除该变量
  CR_POLICY is an address that is not on CR_GITLAB_URL, the only GitLab that the token is sent to:
    CR_POLICY 的地址不在 CR_GITLAB_URL 上，而令牌只会发往这一个 GitLab
  "`{0}` is not like group/project or group/project@branch": "`{0}` 不符合“群组/项目”或“群组/项目@分支”的格式"
  "{0} is in the merge request's checkout, so the merge request could change it; use a project, or a folder elsewhere":
    "{0} 位于合并请求的检出目录中，可能被该合并请求改动；请改用项目，或别处的目录"

  # The policy's layout
  a policy may use no submodule or export-ignore: 统一策略不能使用子模块或 export-ignore
  "{0} is a link, but not to a file of the policy": "{0} 是链接，但没有指向统一策略中的文件"
  "{0} cannot be read; it may not be a link": "{0} 无法读取；它不能是链接"
  "the policy {0} is empty: it has no setting, rule, standard or comment": 统一策略 {0} 是空的：没有任何配置、规则、规范或评审意见
  Put config.yml, accepted.md, AGENTS.md, rules/, standards/ and comments/ at its top, not in a .review folder:
    请把 config.yml、accepted.md、AGENTS.md、rules/、standards/ 和 comments/ 放在根目录，而不是 .review 目录中
  "{0} is this group's folder too": "{0} 也是该群组的目录"
  "`{0}` cannot be part of a group's path; write it as in the group's URL": 群组路径中不能有 `{0}`，请按群组地址中的写法填写
  for a subgroup or project `{0}`, name the folder {1}; or rename it: 如果 `{0}` 是子群组或项目，请把目录命名为 {1}；否则请重命名该文件
  config.yml is beside it; keep one of them: 同一目录下已有 config.yml，请只保留一个
  it is empty; fill it or delete it: 文件为空，请补充内容或删除
  "{0} holds only files that end in {1}": "{0} 中只能放扩展名为 {1} 的文件"
  it belongs in a group's folder, as in groups/<group path>/config.yml: 它应放在群组的目录中，如 groups/<群组路径>/config.yml
  reviews would not read it: 评审不会读取该文件
  they read {0} and {1}, also in groups/<group path>/: 只会读取根目录和 groups/<群组路径>/ 下的 {0} 和 {1}

  # Any file
  "cannot read {0}:": 无法读取 {0}
  "cannot write {0}:": 无法写入 {0}
  "{0} is empty": "{0} 为空"
  "{0} is over the limit of {1} MB; split it": "{0} 超过 {1} MB 的上限，请拆分"
  "{0} is not text in a known encoding; save it as UTF-8": 无法识别 {0} 的编码，请另存为 UTF-8
  "{0} is not valid YAML:": "{0} 不是有效的 YAML"
  "{0} is not valid JSON:": "{0} 不是有效的 JSON"
  line {0} has a no-break or full-width space or colon; type a plain one: 第 {0} 行有不换行空格、全角空格或全角冒号，请改为半角
  line {0} repeats the key {1}: 第 {0} 行的键 {1} 重复
  this alias is inside its own anchor: 该别名引用了包含它自身的锚点
  it is nested more than {0} levels deep: 嵌套超过 {0} 层
  with its aliases written out, it is over {0}: 展开别名后超过 {0}
  "{0}, line {1}:": "{0} 第 {1} 行"
  "line {0}:": 第 {0} 行
  "{0}, row {1} (line {2}):": "{0} 第 {1} 条（第 {2} 行）"
  "{0}, row {1}:": "{0} 第 {1} 行"

  # Settings
  "expected `name: value` lines": "每行应写成 `名称: 值`"
  unknown setting `{0}`: 未知的配置项 `{0}`
  did you mean `{0}`?: 是否想写 `{0}`？
  "known:": 可选值
  "`{0}` may be one pattern or several; write a list: [a, b]": 无法确定 `{0}` 是一个还是多个模式，请写成列表：[a, b]
  the pattern `{0}` {cause}: 模式 `{0}` {cause}
  has a backslash: 含有反斜杠
  separate folders with /: 请用 / 分隔目录
  has a [ that is not closed: 中的 [ 没有闭合
  has a { that is not closed: 中的 { 没有闭合
  is a regular expression: 是正则表达式
  write it as in .gitignore: 请按 .gitignore 的语法书写
  names no path inside the repository: 没有指向仓库内的路径
  has quotes of its own: 带有多余的引号
  take them off: 请去掉
  is several: 包含多个模式
  write them as a list: 请写成列表
  "the pattern `{0}` is malformed: {quote}": 模式 `{0}` 有语法错误：{quote}
  the pattern `{0}` has too many braces; write it as a list: 模式 `{0}` 的花括号过多，请写成列表
  "`{0}` is both locked and in disable_rules": "`{0}` 既被锁定，又列在 disable_rules 中"
  "`locked` names `{0}`, which is no setting, and no rule of this layer, one above it or a pack":
    "`locked` 中的 `{0}` 不是配置项，也不是本层、上层或规则包中的规则"
  "list the names of settings and rules, as in `locked: [fail_on]`": "请列出配置项和规则的名称，如 `locked: [fail_on]`"
  to lock a standard or a curated comment, write it as a rule in rules/: 规范和评审意见不能锁定；如需锁定，请在 rules/ 中把它写成规则
  see `cr-job rules list`: 可用 `cr-job rules list` 查看
  "`packs` names an unknown pack, `{0}`": "`packs` 中的规则包 `{0}` 不存在"

  # pydantic's, about a setting, a rule or a model's answer
  Field required: 缺少该字段
  Input should be {0} or {1}: 应为 {0} 或 {1}
  Input should be a valid string: 应为文本
  Input should be a valid list: 应为列表
  Input should be a valid dictionary{0}: 应为键值对
  Input should be a valid dictionary: 应为键值对
  Input should be a valid boolean{0}: 应为 true 或 false
  Input should be a valid boolean: 应为 true 或 false
  Input should be a valid integer{0}: 应为整数
  Input should be a valid integer: 应为整数
  Input should be a valid number{0}: 应为数字
  Input should be a valid number: 应为数字
  Input should be greater than or equal to {0}: 不能小于 {0}
  Input should be less than or equal to {0}: 不能大于 {0}
  String should have at most {0} characters: 不能超过 {0} 个字符
  String should have at least 1 character: 不能为空

  # Rules
  "expected a list of rules, each starting with `- id:`": 应为规则列表，每条规则以 `- id:` 开头
  "{0} already has this id": "{0} 中已有相同的 id"
  use up to 100 letters, digits and the signs - _ . /: 只能使用字母、数字和 - _ . /，且不超过 100 个字符
  "put text that holds `: ` in quotes": "含有 `: ` 的文本请加引号"
  "`{0}` is empty; put a value that starts with # in quotes": "`{0}` 为空；以 # 开头的值请加引号"
  unknown language `{0}`: 未知的语言 `{0}`
  give a whole address that starts with https:// or http://: 请填写以 https:// 或 http:// 开头的完整地址
  give one address, as a browser copies it; write a space as %20: 请只填写一个地址，与从浏览器复制的一致；空格写作 %20
  it holds a user name or a secret, and would be posted: 其中含有用户名或密钥，会随评论公开
  give `regex` or `pattern`, not both; `constraints` can hold a regex: "`regex` 和 `pattern` 只能二选一；`constraints` 中可以写正则表达式"
  give one `rewrite`, or one for each pattern: "`rewrite` 应只有一个，或与各个模式一一对应"
  the flow's `assignment` must call its variable $TARGET: "`flow` 的 `assignment` 必须用 $TARGET 表示被赋值的变量"
  "`{0}` has no meaning in this {1} rule": "`{0}` 对 {1} 类型的规则无效"
  the rule captures nothing as `{0}`: 规则没有捕获 `{0}`
  in double quotes, YAML reads \b as a backspace; use single quotes: YAML 会把双引号中的 \b 当作退格符，请改用单引号
  it repeats or nests too much; simplify it: 重复或嵌套过多，请简化
  no parser is built in for its `paths` or `language`; use `regex`: 它的 `paths` 或 `language` 没有对应的内置解析器，请改用 `regex`
  the pattern `{quote}` is not one piece of code in {0}: 模式 `{quote}` 在 {0} 中不是一段完整的代码
  the pattern `{quote}` is not one piece of code in any language: 模式 `{quote}` 在任何语言中都不是一段完整的代码
  "ast-grep refuses it as {0}: {quote}": ast-grep 无法按 {0} 解析它：{quote}

  # Curated comments
  "{0} has no header row with a column named `comment` (or 评审意见)": "{0} 的表头中没有名为 `comment`（或“评审意见”）的列"
  "{0} must be a list of seeds, each with `comment` and `code`": "{0} 应为评审意见的列表，每条包含 `comment` 和 `code`"
  "{0} is a folder; name its files, as in {1}": "{0} 是目录，请指定其中的文件，如 {1}"
  cannot read this format; use .yml, .json, .jsonl, .csv or .xlsx: 不支持该格式，请使用 .yml、.json、.jsonl、.csv 或 .xlsx
  expected `comment` and `code` as named fields: 应包含 `comment` 和 `code` 字段
  "`comment` is missing or empty": "`comment` 缺失或为空"
  "`{0}` is given twice": "`{0}` 出现了两次"
  "`{0}` must be text; put it in quotes": "`{0}` 必须是文本，请加引号"
  "`{0}` is {1}; format the cell as text and enter it again": "`{0}` 的值是 {1}；请把单元格设为文本格式后重新输入"
  there are two `{0}` columns: 有两个 `{0}` 列
  its quotes do not pair up ({quote}); write a " inside a cell as "": 引号不成对（{quote}）；单元格内的 " 请写成 ""
  it has more cells than the header; quote text that holds a separator: 单元格比表头多；含有分隔符的文本请加引号
  unknown severity `{0}`; use critical, high, medium or low (严重, 高, 中, 低): 未知的严重程度 `{0}`，请使用“严重”“高”“中”或“低”
  repeats a row with other values; give each its own id: 与另一行重复但取值不同，请为它们分别指定 id
  "`project` is not read here; put the row in the policy's groups/<project path>/comments/":
    这里不读取 `project`；请把该行放到统一策略的 groups/<项目路径>/comments/ 中
  "{0} unpacks to over {1} MB; split it": "{0} 解压后超过 {1} MB，请拆分"
  "{0} is damaged, protected by a password, or not really {1} ({quote}); save it again as {2}":
    "{0} 已损坏、设有密码，或并非 {1} 文件（{quote}）；请重新另存为 {2}"
