# docs/deployment.md walks through these; ci/ has whole examples.

# An existing Secret with the keys model-key, milvus-password and gitlab-token; for the service
# also hook-secret, and with service.postgres, queue-url.
secret: cr-job

# The image built from this project's Dockerfile. The repository is required.
image:
  repository: ""
  tag: ""  # default: the chart's appVersion
imagePullSecrets: []

vllm:
  # An existing server, such as https://llm.example.com/v1. If set, no vLLM is deployed.
  url: ""
  # Built for CUDA 13, which needs NVIDIA's driver 580 or later.
  image: vllm/vllm-openai:v0.32.0
  # A Hugging Face name, or a folder on the volume, which is mounted at /models.
  # This one fits a 24 GB GPU; values-48gb.yaml has one for larger cards.
  model: Qwen/Qwen3-14B-AWQ
  # Flags for Qwen3 and its successors. Replace them when you change to another family.
  modelFlags: [--reasoning-parser=qwen3, --language-model-only]
  # Flags that add to or override the usual ones, such as --kv-cache-dtype=fp8.
  extraFlags: []
  # CR_MODEL_EXTRA_BODY: request fields to add or remove, as JSON text such as '{"top_k": 20}'.
  extraBody: ""
  # The weights are on the volume already: download nothing, and let only DNS out.
  offline: false
  replicas: 1
  # GPUs for each replica.
  tensorParallel: 1
  gpuResource: nvidia.com/gpu
  # How long the download and the load may take before the pod is restarted.
  startupMinutes: 60
  # Such as HF_ENDPOINT for a mirror, or HF_TOKEN from a Secret.
  env: []
  resources:
    requests: {cpu: "2", memory: 16Gi}
  persistence:
    size: 60Gi
    storageClass: ""
    # One claim for all replicas, in place of one each.
    existingClaim: ""
  service:
    type: ClusterIP
  runtimeClassName: ""
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

# The only way in to vLLM. It passes four routes, each with the API key.
gateway:
  image: nginxinc/nginx-unprivileged:1.30.6-alpine

# For runners outside the cluster. Add the ingress controller to networkPolicy.clients.
ingress:
  host: ""  # empty: no Ingress
  className: ""
  tlsSecret: ""  # empty: the controller's default certificate
  annotations: {}

milvus:
  # An existing server or cluster, such as http://milvus.data:19530. If set, no Milvus is deployed.
  url: ""
  # The administrator of an existing server, whose password is milvus-password.
  user: root
  image: milvusdb/milvus:v3.0.5
  # Runs in the same pod, and keeps its data on the same volume.
  etcdImage: milvusdb/etcd:3.5.25-r1
  resources:
    requests: {cpu: "1", memory: 4Gi}
    limits: {memory: 8Gi}
  persistence:
    size: 20Gi
    storageClass: ""
    existingClaim: ""
  service:
    type: ClusterIP
  nodeSelector: {}
  tolerations: []

gitlab:
  url: ""
  # A ConfigMap whose key ca.crt holds a private certificate authority.
  caConfigMap: ""

# `cr-job serve` (docs/service.md). It learns from its projects by itself, with no `refresh`.
service:
  # CR_PROJECTS, such as [shop, "!shop/legacy"]. With none there is no service.
  projects: []
  # CR_POLICY: the path of the policy's project.
  policy: ""
  # Set a commit status. The token then needs the Developer role.
  commitStatus: false
  learnAt: "02:00"  # or "off"
  timeZone: Etc/UTC
  # More than one needs postgres.
  replicas: 1
  # Keep the queue in the PostgreSQL that the Secret's queue-url names, and not on a volume.
  postgres: false
  persistence:
    size: 2Gi
    storageClass: ""
    existingClaim: ""
  # The git mirrors are on the node's own disk, and are fetched again by a new pod.
  mirrorGb: 20
  type: ClusterIP
  nodePort: null  # with type NodePort; default: any free one
  # It passes every route but /metrics.
  ingress:
    host: ""  # empty: no Ingress
    className: ""
    tlsSecret: ""
    annotations: {}
  # Who may connect. Empty is the namespace gitlab and networkPolicy.clients; or, once there is an
  # Ingress or another type than ClusterIP, anyone.
  clients: []
  # Other variables, such as CR_MODEL_CONCURRENCY.
  env: []
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 4Gi}
  nodeSelector: {}
  tolerations: []

# Learns from merged MRs. With no group and no project there is no CronJob.
refresh:
  groups: []
  projects: []
  # Such as --since=2024-01-01, or --reviewer-account=NAME if reviews post as an ordinary user.
  extraFlags: []
  schedule: "17 2 * * *"
  timeZone: Etc/UTC

# For the seeding Job, the refresh and the idle admin pod, which requests no resources.
jobs:
  env: []
  resources:
    requests: {cpu: "1", memory: 2Gi}
  nodeSelector: {}
  tolerations: []

networkPolicy:
  enabled: true
  # Who may reach the two servers, besides this release's own jobs and service.
  clients:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: gitlab-runner}
  # Where vLLM may connect for its weights, unless it is offline. Add a proxy's or mirror's port.
  downloadPorts: [{port: 443}]
