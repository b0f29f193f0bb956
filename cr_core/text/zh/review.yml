# Files, findings and runs. ../translation.py says how an entry is matched.

message:
  # Why a file is skipped
  binary: 二进制文件
  deleted: 文件已删除
  generated: 自动生成的文件
  vendored: 第三方代码
  a lock file: 依赖锁文件
  an image: 图片
  a symbolic link: 符号链接
  a submodule: 子模块
  may hold secrets: 可能包含密钥
  stored in Git LFS: 存放在 Git LFS 中
  excluded in .review/config.yml: 已在 .review/config.yml 中排除
  excluded in .review/config.yml or the policy: 已在 .review/config.yml 或统一策略中排除
  generated or vendored, says .gitattributes: .gitattributes 将它标记为生成文件或第三方代码
  renamed without changes: 仅重命名，内容未变
  no lines changed: 内容未变
  only its outputs or metadata changed: 仅输出或元数据有变化
  not read, so not scanned for secrets: 未读取，因此未扫描密钥
  by rules only: 仅运行了规则

  # Why a file fails
  it is too large, or could not be read, and was not scanned for secrets: 文件过大或无法读取，也未扫描密钥
  it is named as code, but is not text in a known encoding: 文件名表明它是代码，但内容不是已知编码的文本
  it has a line over the limit of {0} characters: 有一行超过 {0} 个字符的上限
  it is code in Git LFS, which is not read: 代码存放在 Git LFS 中，评审不会读取
  exclude it: 请用 exclude 排除该文件
  it is edited as it is renamed to or from a secret file; rename it on its own:
    该文件在密钥文件名与普通文件名之间改名，同时内容也有修改；请把改名单独提交为一个变更
  a notebook is reviewed from its whole file, which could not be read: 评审 Notebook 需要完整文件，但未能读取
  "it is not a valid notebook:": 不是有效的 Notebook
  it has no list of cells: 缺少单元格列表
  the cell at line {0} is not an object: 第 {0} 行的单元格不是 JSON 对象
  the change has {0} files, over the limit of {1}: 此变更有 {0} 个文件，超过 {1} 个的上限
  the change has {0} changed lines, over the limit of {1}: 此变更改动了 {0} 行，超过 {1} 行的上限
  split it or exclude files: 请拆分变更，或排除部分文件
  GitLab lists only {0} of {1} changed files, and there is no checkout:
    GitLab 只列出了 {1} 个变更文件中的 {0} 个，且没有本地检出可供补全
  GitLab lists only {0} of an unknown number of changed files, and there is no checkout:
    GitLab 只列出了 {0} 个变更文件，总数未知，且没有本地检出可供补全

  # Rules
  "rule {0}:": 规则 {0}
  it is locked, and the file could not be read: 该规则已锁定，但文件无法读取
  it ran out of time; simplify it: 匹配超时，请简化该规则
  shipped rules skip lines of over {0} characters: 内置规则不检查超过 {0} 个字符的行
  syntax rules saw only its hunks, not the whole file: 语法规则只检查了改动的片段，未检查整个文件
  a file of over {0} characters is not parsed whole: 超过 {0} 个字符的文件不做整体解析
  it needs the whole file, which is absent or differs from the diff: 需要完整文件，但文件不存在或与 diff 不一致
  the search for rule {0} ended with code {1}: 规则 {0} 的匹配进程异常退出，退出码 {1}
  and {0} more: 另有 {0} 个
  this change adds cr-ignore[{0}] ({quote}), so it is not honoured:
    cr-ignore[{0}]（{quote}）由此变更添加，因此不生效
  this change adds cr-ignore[{0}] (no reason given), so it is not honoured:
    cr-ignore[{0}]（未写理由）由此变更添加，因此不生效
  cr-ignore[{0}] gives no reason, so it is not honoured: cr-ignore[{0}] 未写理由，因此不生效

  # Why a finding is held back, or in doubt
  "cr-ignore[{0}]: {quote}": cr-ignore[{0}]：{quote}
  "refuted: {quote}": 核实后否定：{quote}
  "listed in {0}: {quote}": 已列入 {0}：{quote}
  dismissed by {0}: 已被 {0} 标为误报
  "the team dismissed a similar finding:": 团队曾将类似问题标为误报
  "the team dismissed a similar finding: dismissed in {0}": 团队曾在 {0} 中将类似问题标为误报
  confidence {0} is below {1}: 置信度 {0} 低于 {1}
  a minor {cause} remark on test code: 测试代码中次要的{cause}问题
  a minor {cause} remark on framework boilerplate: 框架样板代码中次要的{cause}问题
  "`{0}` is listed in safe_calls": "`{0}` 已列入 safe_calls"
  rule {0} reports a fault on this line: 规则 {0} 已报告这一行的问题
  another finding reports a fault on this line: 这一行的问题已另有报告
  the code that it quotes is not in the change: 它引用的代码不在此变更中
  the verifier first refuted it, without evidence: 核实时曾否定该问题，但没有给出证据
  the verifier doubts it, but pointed at no line that rules it out: 核实时对该问题存疑，但未指出能排除它的代码
  the model could not back most of its findings: 模型提出的多数问题缺乏依据
  try `cr-job doctor --quality`: 建议运行 `cr-job doctor --quality` 检查模型
  "verify failed:": 核实失败
  "trace failed:": 追踪调用链失败

  # Categories, severities and verdicts, where a message names one
  performance: 性能
  design: 设计
  convention: 规范
  critical: 严重
  high: 高
  medium: 中
  low: 低
  unsure: 存疑
  unverified: 未核实

  # Why a fix is not in the patch
  "# Left out:": "# 未包含"
  the finding is {cause}: 该问题{cause}
  the code was removed: 代码已删除
  its lines hold a secret, or are not UTF-8: 这些行包含密钥，或不是 UTF-8 编码
  it overlaps the fix of a more important finding: 与更重要的问题的修复重叠
  it changes nothing: 没有实际改动
  the line after it is not known exactly: 无法确定下一行的准确内容

  # A run
  fast depth: 评审深度为 fast
  "--no-model: only rules and the secret scan ran": --no-model：仅运行了规则和密钥扫描
  no checkout, so other files were not searched: 没有本地检出，因此未搜索其他文件
  time ran out; the next run continues from here: 时间已用完，下次运行会从这里继续
  time ran out: 时间已用完
  while the merge request was read, {cause}: 读取合并请求时{cause}
  a newer push superseded this one, so nothing was posted: 已有更新的推送，因此本次没有发布任何评论
  "not reviewed:": 未评审
  the merge request has the label {quote}: 合并请求带有标签 {quote}
  this is a draft; once it is ready, push or run the job again: 这是草稿；标记为就绪后，请再推送一次或重新运行作业
  interrupted: 运行被中断
  a bug: 程序内部错误
  see the log: 详见日志
  see its log: 详见服务日志
  see the service's log: 详见服务日志
