# Short names. ../translation.py says how an entry is matched.

step:
  select: 筛选文件
  secrets: 密钥扫描
  rules: 规则检查
  knowledge: 检索知识库
  context: 收集上下文
  pack: 拆分变更
  find: 查找问题
  look-up: 搜索代码
  trace: 追踪调用链
  verify: 核实问题
  playbook: 团队规则检查
  overview: 生成变更概要
  fetch: 拉取仓库
  deadline: 时间限制
  publish: 发布评论
  notify: 群消息通知
  gate: 门禁
  review: 评审

# Why a piece of code is among a finding's evidence
label:
  nearby: 附近的代码
  before the change: 变更前
  "{cause}, before the change": "{cause}（变更前）"
  in {0}: 位于 {0}
  calls {0}: 调用 {0}
  uses {0}: 使用 {0}
  defines {0}: 定义 {0}
  declares {0}: 声明 {0}
  declares a value: 相关变量的声明
  sets {0}: 设置 {0}
  runs the SQL {0}: 执行 SQL {0}
  SQL of {0}: "{0} 的 SQL"
  uses the changed SQL: 使用了改动的 SQL

# What a finding is based on
source:
  "{0} ({1} pack)": "{0}（{1} 规则包）"
  raised in {0}: "{0} 中提出过"
  raised in {0}, led to a change: "{0} 中提出过，代码随后已修改"
  raised in {0}, disputed: "{0} 中提出过，当时有异议"
  raised in {0} MR, last in {1}: 在 {0} 个合并请求中提出过，最近一次是 {1}
  raised in {0} MRs, last in {1}: 在 {0} 个合并请求中提出过，最近一次是 {1}
  merged in {0}: 已在 {0} 中合并
  led to a change in {0}: 在 {0} 中促成了修改
  dismissed in {0}: 在 {0} 中被标为误报

secret:
  password or key: 密码或密钥
  weak password: 弱密码
  private key: 私钥
  credential of this job: 本作业使用的凭据
  Alibaba Cloud access key: 阿里云 AccessKey
  Tencent Cloud secret id: 腾讯云 SecretId
  Feishu webhook: 飞书 Webhook
  DingTalk secret: 钉钉加签密钥
  JSON Web Token: JWT 令牌
  "{0} access key": "{0} 访问密钥"
  "{0} client secret": "{0} 客户端密钥"
  "{0} webhook secret": "{0} Webhook 密钥"
  "{0} webhook": "{0} Webhook"
  "{0} token": "{0} 令牌"
  "{0} key": "{0} 密钥"

recheck:
  fixed: 已修复
  explained: 已说明
  open: 未解决
  "{0} fixed, {1} explained, {2} open.": 已修复 {0} 个，已说明 {1} 个，未解决 {2} 个。
  listed in {0}: 已列入 {0}
  the removed code is back: 被删除的代码已恢复
  the code is still removed: 被删除的代码尚未恢复
  the secret is gone; revoke it if it was ever pushed: 密钥已移除；如果曾经推送过，请吊销它
  the secret is still there: 密钥仍在代码中
  rule {0} no longer fires: 不再触发规则 {0}
  rule {0} still fires: 仍然触发规则 {0}
  the quoted code is gone or has the suggested fix: 所引用的代码已不存在，或已按建议修改
  the quoted code is still there: 所引用的代码仍在
  the notes say fixed: 处理记录称已修复
  "the notes say fixed: {quote}": 处理记录称已修复：{quote}
  "No model read the new code: to know that it is right, run `cr-job review` again.":
    新代码未经模型评审；要确认它正确，请再运行一次 `cr-job review`。
  that review did not finish, so this is not a pass.: 那次评审没有完成，不能视为通过。
