# The knowledge base. ../translation.py says how an entry is matched.

message:
  its process ended with code {0}: 知识库进程异常退出，退出码 {0}
  CR_KB must be a path, or a URL that starts with http:// or https://: CR_KB 必须是路径，或以 http:// 或 https:// 开头的地址
  there is no readable knowledge base at {0}; check CR_KB, or start one with `kb-builder seed`:
    "{0} 处没有可读取的知识库；请检查 CR_KB，或用 `kb-builder seed` 新建一个"
  "cannot use the knowledge base at {0}:": 无法使用知识库 {0}
  "cannot open {0}:": 无法打开 {0}
  "the knowledge base at {0} failed:": 知识库 {0} 出错
  "the knowledge base at {0} (`{1}` mends a damaged index) failed:": 知识库 {0} 出错（索引损坏可用 `{1}` 修复）
  raise {0} in its milvus.yaml, or {1} in its environment: 请调大 milvus.yaml 中的 {0}，或环境变量 {1}
  "the knowledge base at {0} refused CR_KB_TOKEN (user:password): it is wrong, or was not granted this project":
    知识库 {0} 拒绝了 CR_KB_TOKEN（用户名:密码）：凭据有误，或未获得此项目的授权
  the knowledge base at {0} has format {1}, and this release reads format {2}; upgrade to the release that wrote it:
    知识库 {0} 的格式版本是 {1}，而当前版本只能读取 {2}；请升级到写入它的版本
  the knowledge base was rebuilt again and again while it was read: 读取期间知识库被反复重建
  another kb-builder is writing to {0}; run again when it has finished: 另一个 kb-builder 正在写入 {0}，请等它结束后再运行

  # Damage
  "the knowledge base at {0} is damaged:": 知识库 {0} 已损坏
  "the knowledge base at {0} (`{1}` mends a damaged index) is damaged:": 知识库 {0} 已损坏（索引损坏可用 `{1}` 修复）
  "the index of {0} at {1} is damaged:": "{1} 中 {0} 的索引已损坏"
  "`{0}` mends it": 可用 `{0}` 修复
  a row cannot be read: 有一条记录无法读取
  it is missing: 文件缺失
  its source database is missing: 源数据库缺失
  its file {0} is missing or cannot be read: 文件 {0} 缺失或无法读取
  In a store of this release it holds `{0}`: 在当前版本的知识库中，它的内容应为 `{0}`
  "{0} is missing": "{0} 缺失"
  "{0} cannot be read": "{0} 无法读取"
  "{0} is missing or cannot be read": "{0} 缺失或无法读取"
  "{0} does not match its checksum": "{0} 与校验和不符"
  Nothing was changed; restore it from a backup, or move {0} away to start anew: 未做任何改动；请从备份恢复，或移走 {0} 后重建
  the index of {0} is incomplete; run `kb-builder reindex`: "{0} 的索引不完整，请运行 `kb-builder reindex`"
  "the entries of {0} are lost: Milvus has its index, but no {1}. Restore that collection, or drop {2} to start anew":
    "{0} 的条目已丢失：Milvus 中有索引，却没有 {1}。请恢复该集合，或删除 {2} 后重建"

  # The embedding model
  the knowledge of {0} was embedded with {1}, and CR_EMBEDDING_MODEL is another model ({2}); set it back, or run `kb-builder reindex {3}`:
    "{0} 的知识库使用向量模型 {1}，而 CR_EMBEDDING_MODEL 是另一个模型（{2}）；请改回原值，或运行 `kb-builder reindex {3}`"
  the knowledge stored for {0} is that of project {1}, which had this path before project {2}; `kb-builder export` it, `forget --all`, and `import` it where it belongs:
    "{0} 名下的知识属于项目 {1}，它在项目 {2} 之前使用这个路径；请依次执行 `kb-builder export` 和 `forget --all`，再 `import` 到它所属的项目"
  "{0} is not a model that this release exported; make it again with `kb-builder export-model`":
    "{0} 不是当前版本导出的模型，请用 `kb-builder export-model` 重新导出"
  the embedding model {0} is not exported, and this installation cannot export it: 向量模型 {0} 尚未导出，当前安装也无法导出它
  set CR_EMBEDDING_MODEL to a folder made by `kb-builder export-model`: 请把 CR_EMBEDDING_MODEL 设为 `kb-builder export-model` 生成的目录
  "cannot export the embedding model {0}:": 无法导出向量模型 {0}
  "cannot export the embedding model to {0}:": 无法把向量模型导出到 {0}
  its ONNX form gives other vectors than the original (cosine {0}): ONNX 版本算出的向量与原模型不一致（余弦相似度 {0}）
  exit {0}: 退出码 {0}

  # Snapshots
  GitLab has no project {0} that the token may read: GitLab 上没有该令牌可读取的项目 {0}
  "cannot list the snapshots of {0}:": 无法列出 {0} 的知识库快照
  "cannot download snapshot {0} of {1}:": 无法下载 {1} 的快照 {0}
  "cannot unpack snapshot {0} of {1}:": 无法解压 {1} 的快照 {0}
  over {0} files or {1} GB: 超过 {0} 个文件或 {1} GB
  snapshot {0} of {1} was made by a later release; upgrade cr-job: "{1} 的快照 {0} 由更新的版本生成，请升级 cr-job"
  snapshot {0} of {1} does not match its checksum: "{1} 的快照 {0} 与校验和不符"
  if a second knowledge.zip was added to that package, delete it in the package registry:
    如果该软件包中多出了一个 knowledge.zip，请在软件包库中删除它
  "{0} has snapshots, but none that can be trusted": "{0} 有知识库快照，但都不可信"
  a Maintainer can accept one with `kb-builder trust --project {0}`, or delete it in the package registry:
    Maintainer 可以用 `kb-builder trust --project {0}` 确认其中一个，或在软件包库中删除它
  "cannot read {0}, which CR_KB_SHARED names:": 无法读取 CR_KB_SHARED 指定的 {0}
  "`{0}` is not like group=group/project": "`{0}` 不符合“群组=群组/项目”的格式"
  "{0} is not inside {1}": "{0} 不在 {1} 之下"
  CR_KB_SHARED names two projects for {0}: CR_KB_SHARED 为 {0} 指定了两个项目
  CR_KB_SHARED names two projects for the shared entries; write a group's as group=group/project:
    CR_KB_SHARED 为全局共享条目指定了两个项目；群组的请写成“群组=群组/项目”
