# The model, GitLab, git, the service and chat. ../translation.py says how an entry is matched.

message:
  # The model's server
  "the model server failed: {quote}": 无法访问模型服务：{quote}
  "the model server failed: {0}: the answer broke off": 模型服务的回答中途断开（{0}）
  "the model server answered {0}: {quote}": 模型服务返回 {0}：{quote}
  "the model server's answer is not in OpenAI's format: {quote}": 模型服务的响应不是 OpenAI 格式：{quote}
  the model server gave no answer within {0} s: 模型服务在 {0} 秒内没有响应
  the model server gave no answer within {0} s, and no sign of other work:
    模型服务在 {0} 秒内没有响应，也没有在处理其他请求的迹象
  "{0} refused the key; check CR_MODEL_KEY": "{0} 拒绝了密钥，请检查 CR_MODEL_KEY"
  "{0} redirects to {1}; code is sent only to CR_MODEL_URL, so set that to the server's real URL":
    "{0} 重定向到 {1}；代码只会发往 CR_MODEL_URL，请把它设为模型服务的实际地址"
  "{0} has no /models; CR_MODEL_URL must end in /v1": "{0} 没有 /models 接口；CR_MODEL_URL 必须以 /v1 结尾"
  "{0} does not serve {1}": "{0} 没有提供模型 {1}"
  "{0} needs CR_MODEL to name a model": 请用 CR_MODEL 指定 {0} 上的模型
  "it has: {quote}": 可用的模型：{quote}
  "it has: none": 没有可用的模型
  "{0} does not report a context size": "{0} 没有报告上下文长度"
  set CR_MODEL_CONTEXT to the one that the server runs with (for Ollama, its OLLAMA_CONTEXT_LENGTH):
    请把 CR_MODEL_CONTEXT 设为模型服务实际使用的值（Ollama 即 OLLAMA_CONTEXT_LENGTH）
  set CR_MODEL_URL to the model server's URL, ending in /v1: 请把 CR_MODEL_URL 设为模型服务的地址，以 /v1 结尾
  the server cut the prompt to {0} tokens: 模型服务把提示词截断到了 {0} 个 Token
  set CR_MODEL_CONTEXT to its real context size, or raise that: 请把 CR_MODEL_CONTEXT 设为实际的上下文长度，或调大模型服务的上下文
  "the prompt is too long for the model: {quote}": 提示词超出了模型的上下文长度：{quote}
  "check CR_MODEL_EXTRA_BODY's {0}: {quote}": 请检查 CR_MODEL_EXTRA_BODY 中的 {0}：{quote}

  # The model's answers
  the model's answer was cut off at the token limit: 模型的回答达到 Token 上限，被截断
  the model kept repeating itself: 模型不断重复输出相同内容
  the model gave no valid answer in {0} tries ({cause}): 尝试 {0} 次后，模型仍未给出有效的回答（{cause}）
  the reply never left its reasoning: 回答只有思考过程，没有结论
  the reply's JSON is not whole: 回答中的 JSON 不完整
  the reply holds no JSON object with content, or several: 回答中没有有效的 JSON 对象，或不止一个
  the reply gives one field two values: 回答中同一字段有两个值
  it does not say what was checked: 没有说明检查了什么
  a {cause} finding has no message: 一个级别为“{cause}”的问题缺少说明
  "a {cause} finding could not be placed:": 无法定位一个级别为“{cause}”的问题
  a breach of {0} quotes code that is not in the change: 模型称违反了 {0}，但引用的代码不在此变更中
  the finding at {0} was not verified: "{0} 处的问题未能核实"
  "checking the playbook:": 检查团队规则时出错
  the playbook's rules do not fit the model's context: 团队规则超出了模型的上下文长度
  line {0}, with the team's rules, is too long for the context: 第 {0} 行连同团队规则超出了模型的上下文长度
  a line is too long for the context: 有一行超出了模型的上下文长度
  the model's context has no room for a second question: 模型的上下文已容纳不下追问
  the finding and its trace are too long for the model's context: 该问题及其调用链超出了模型的上下文长度

  # GitLab
  "GitLab, {0}:": GitLab 请求 {0} 失败
  no answer ({quote}): 没有响应（{quote}）
  "GitLab refused a query: {quote}": GitLab 拒绝了查询：{quote}
  GitLab refused the token ({quote}); has it expired? {cause}: GitLab 拒绝了令牌（{quote}），请确认它是否已过期。{cause}
  ? CR_GITLAB_TOKEN must hold a project, group or personal access token with the `api` scope
    (`read_api` if nothing is posted) and at least the Reporter role
  : CR_GITLAB_TOKEN 必须是项目、群组或个人访问令牌，具有 `api` 权限范围（不发评论时 `read_api` 即可），角色至少为 Reporter
  "It is not set: CI_JOB_TOKEN cannot read or post comments, and protected variables do not reach merge request pipelines":
    该变量未设置：CI_JOB_TOKEN 不能读写评论，而受保护的变量不会传入合并请求流水线
  CI_JOB_TOKEN lasts only as long as its job: CI_JOB_TOKEN 只在所属作业运行期间有效
  "Check the address and the token:": 请检查地址和令牌
  the token has only the scopes {0}: 令牌只有 {0} 权限范围
  set CR_GITLAB_URL and CR_GITLAB_TOKEN: 请设置 CR_GITLAB_URL 和 CR_GITLAB_TOKEN
  set CR_GITLAB_URL to the GitLab that CR_GITLAB_TOKEN belongs to: 请把 CR_GITLAB_URL 设为 CR_GITLAB_TOKEN 所属的 GitLab
  GitLab redirects to {0}; set CR_GITLAB_URL to its real URL: GitLab 重定向到 {0}，请把 CR_GITLAB_URL 设为实际地址
  "{0} did not answer JSON; is that GitLab's URL?": "{0} 返回的不是 JSON，请确认这是 GitLab 的地址"
  it is over the limit of {0} MB: 超过 {0} MB 的上限
  GitLab has not worked out this merge request's diff yet; run again: GitLab 尚未生成此合并请求的 diff，请重新运行
  the certificate of {0} is not trusted ({quote}); set SSL_CERT_FILE to a PEM file that holds its authority:
    "{0} 的证书不受信任（{quote}）；请把 SSL_CERT_FILE 设为包含其 CA 证书的 PEM 文件"
  SOCKS proxies are not supported; add {0} to NO_PROXY: 不支持 SOCKS 代理，请把 {0} 加入 NO_PROXY

  # git and the mirrors
  "line {0} of the diff:": diff 第 {0} 行
  a malformed hunk header: 片段的头部格式有误
  a hunk of {0} is cut short: "{0} 的一个片段不完整"
  a hunk is longer than its header says: 片段比头部声明的更长
  "git {0} failed: {quote}": git {0} 失败：{quote}
  git {0} took more than {1} s: git {0} 超过 {1} 秒仍未完成
  git fetch got nothing for {0} s: git fetch 连续 {0} 秒没有收到数据
  git check-attr stopped at {0}: git check-attr 在 {0} 处中断
  "cannot run git:": 无法运行 git
  "cannot run git check-attr:": 无法运行 git check-attr
  "{0} is not a commit's id": "{0} 不是提交的 ID"
  "{0} is not a commit in this repository": "{0} 不是本仓库中的提交"
  "{0} and {1} share no history here; in a shallow clone, run `git fetch --unshallow`":
    "{0} 与 {1} 在本仓库中没有共同历史；如果是浅克隆，请运行 `git fetch --unshallow`"
  the repository is over the limit of {0} GB: 仓库超过 {0} GB 的上限
  "{0} is not a project's path": "{0} 不是项目路径"
  nothing of {0} has been fetched: 尚未拉取到 {0} 的任何内容
  "{0} is locked": "{0} 正被其他进程占用"
  "GitLab refused the token for git: it needs the `api` or `read_repository` scope":
    GitLab 拒绝用该令牌访问 git：需要 `api` 或 `read_repository` 权限范围

  # The service
  "{0} gave no answer ({quote})": "{0} 没有响应（{quote}）"
  "{0} answered {1}:": "{0} 返回 {1}"
  time ran out before the service had finished; retry the job: 评审服务尚未完成，作业时间已用完，请重试作业
  the service lost this run: 评审服务丢失了这次运行
  the service's review process ended; was it out of memory?: 评审服务的评审进程意外退出，请检查是否内存不足
  the project is not in the service's CR_PROJECTS: 该项目不在评审服务的 CR_PROJECTS 中
  the project is archived: 项目已归档
  the merge request is no longer open: 合并请求已不再处于开放状态
  the merge request is {cause}: 合并请求{cause}
  merged: 已合并
  closed: 已关闭
  locked: 已锁定

  # Chat
  "the webhook failed:": 群消息发送失败
  "code {0}: {quote}": 错误码 {0}：{quote}
  the answer is not that of {0}; check CR_WEBHOOK_URL and CR_WEBHOOK_FORMAT:
    响应不符合 {0} 的格式，请检查 CR_WEBHOOK_URL 和 CR_WEBHOOK_FORMAT
  must be a URL that starts with http:// or https://: 必须是以 http:// 或 https:// 开头的地址
  must be one of {0}: 必须是 {0} 之一
  "{0} webhooks are not signed; unset it": "{0} 的 Webhook 不使用签名，请删除该变量"
