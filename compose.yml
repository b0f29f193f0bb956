# The Helm chart's servers on one GPU host. docs/deployment.md lists the variables for .env.
name: cr-job

x-unprivileged: &unprivileged
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-builder: &builder
  <<: *unprivileged
  image: ${CR_IMAGE:?set CR_IMAGE to the image built from the Dockerfile}
  environment: &connections
    CR_KB: http://milvus:19530
    CR_KB_TOKEN: root:${MILVUS_PASSWORD:?set MILVUS_PASSWORD}
    CR_GITLAB_URL: ${CR_GITLAB_URL:-}
    CR_GITLAB_TOKEN: ${CR_GITLAB_TOKEN:-}
    CR_MODEL_URL: http://gateway:8080/v1
    CR_MODEL_KEY: ${CR_MODEL_KEY:-}
    CR_MODEL_EXTRA_BODY: ${CR_MODEL_EXTRA_BODY:-}
  depends_on:
    milvus: {condition: service_healthy}

services:
  # Docker makes a new volume root's, and no server runs as root.
  volumes:
    image: &milvus ${MILVUS_IMAGE:-milvusdb/milvus:v3.0.5}
    user: "0"
    network_mode: none
    entrypoint:
      - sh
      - -c
      - chown 2000:0 /models && chown 999:0 /var/lib/milvus && chown 10001:0 /service
    volumes: ["models:/models", "milvus:/var/lib/milvus", "service:/service"]

  vllm:
    <<: *unprivileged
    # Built for CUDA 13, which needs NVIDIA's driver 580 or later.
    image: ${VLLM_IMAGE:-vllm/vllm-openai:v0.32.0}
    user: "2000:0"
    entrypoint: [vllm]
    # Only --host differs from `cr-job serve-model`: the gateway is another container.
    command: >-
      serve ${MODEL:-Qwen/Qwen3-14B-AWQ}
      --port=8000
      --host=0.0.0.0
      --max-model-len=auto
      --gpu-memory-utilization=0.92
      --max-num-seqs=8
      --enable-prompt-tokens-details
      --scheduling-policy=priority
      '--structured-outputs-config={"backend":"guidance","disable_any_whitespace":true}'
      ${MODEL_FLAGS---reasoning-parser=qwen3 --language-model-only}
      --tensor-parallel-size=${GPUS:-1}
    environment:
      VLLM_API_KEY: ${CR_MODEL_KEY:?set CR_MODEL_KEY}
      VLLM_NO_USAGE_STATS: "1"
      HF_HUB_DISABLE_TELEMETRY: "1"
      VLLM_HOST_IP: 127.0.0.1
      GLOO_SOCKET_IFNAME: lo
      HF_HOME: /models/huggingface
      VLLM_CACHE_ROOT: /models/vllm
      HF_HUB_OFFLINE: ${HF_HUB_OFFLINE:-0}
      HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}
    volumes: ["models:/models"]
    networks: [model]
    shm_size: 8gb
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: "${GPUS:-1}", capabilities: [gpu]}
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8000/health"]
      start_period: 60m
    depends_on:
      volumes: {condition: service_completed_successfully}
    restart: unless-stopped

  gateway:
    <<: *unprivileged
    image: ${GATEWAY_IMAGE:-nginxinc/nginx-unprivileged:1.30.6-alpine}
    entrypoint: [nginx, -c, /etc/gateway/gateway.conf, -g, daemon off;]
    read_only: true
    tmpfs: [/tmp]
    volumes: ["./helm/files/gateway.conf:/etc/gateway/gateway.conf:ro"]
    networks: [model]
    ports: ["${LISTEN:-127.0.0.1}:8080:8080"]
    depends_on:
      vllm: {condition: service_started, restart: true}
    restart: unless-stopped

  # Not Milvus's embedded one, which can make a restart fail again and again.
  etcd:
    <<: *unprivileged
    image: ${ETCD_IMAGE:-milvusdb/etcd:3.5.25-r1}
    user: "999:0"
    entrypoint:
      - etcd
      - --data-dir=/var/lib/milvus/etcd
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --auto-compaction-retention=1h
    volumes: ["milvus:/var/lib/milvus"]
    # It has no password, so only Milvus shares its network.
    networks: [etcd]
    healthcheck:
      test: [CMD, etcdctl, endpoint, health]
      interval: 10s
      start_period: 5m
    depends_on:
      volumes: {condition: service_completed_successfully}
    restart: unless-stopped

  milvus:
    <<: *unprivileged
    image: *milvus
    user: "999:0"
    command: [milvus, run, standalone]
    environment:
      COMMON_SECURITY_DEFAULTROOTPASSWORD: ${MILVUS_PASSWORD:?set MILVUS_PASSWORD}
      COMMON_SECURITY_AUTHORIZATIONENABLED: "true"
      COMMON_STORAGETYPE: local
      DEPLOY_MODE: STANDALONE
      ETCD_ENDPOINTS: etcd:2379
      # Each project takes one of each. Milvus's defaults are 100 users and 10 roles.
      PROXY_MAXUSERNUM: "10000"
      PROXY_MAXROLENUM: "10000"
    volumes: ["milvus:/var/lib/milvus"]
    networks: [default, etcd]
    # Never 9091: Milvus does not check roles on its management port.
    ports: ["${LISTEN:-127.0.0.1}:19530:19530"]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:9091/healthz"]
      start_period: 15m
    stop_grace_period: 2m
    depends_on:
      etcd: {condition: service_healthy}
    restart: unless-stopped

  # Seeds on `up`. For any other command: docker compose run --rm kb-builder grant --project P
  kb-builder:
    <<: *builder
    entrypoint: [kb-builder]
    command: [seed]

  # Now and then daily, once COMPOSE_PROFILES=refresh is set.
  refresh:
    <<: *builder
    profiles: [refresh]
    networks: [default, model]
    init: true
    entrypoint: [sh, -c, 'while :; do kb-builder refresh "$$@"; sleep 1d; done', sh]
    command: ${REFRESH:-}
    restart: unless-stopped

  # `cr-job serve`, once COMPOSE_PROFILES=service is set. It learns by itself, with no `refresh`.
  service:
    <<: *builder
    profiles: [service]
    networks: [default, model]
    init: true
    entrypoint: [cr-job]
    command: [serve, --host=0.0.0.0, --port=8080]
    environment:
      <<: *connections
      CR_PROJECTS: ${CR_PROJECTS:-}
      CR_HOOK_SECRET: ${CR_HOOK_SECRET:-}
      CR_POLICY: ${CR_POLICY:-}
      CR_LANGUAGE: ${CR_LANGUAGE:-}
      CR_COMMIT_STATUS: ${CR_COMMIT_STATUS:-}
      CR_MIRROR_GB: ${CR_MIRROR_GB:-}
      CR_LEARN_AT: ${CR_LEARN_AT:-}
      CR_SWEEP_SECONDS: ${CR_SWEEP_SECONDS:-}
      CR_MODEL_CONCURRENCY: ${CR_MODEL_CONCURRENCY:-}
      CR_QUEUE_URL: ${CR_QUEUE_URL:-}
      TZ: ${TZ:-Etc/UTC}
      XDG_DATA_HOME: /service/data
      XDG_CACHE_HOME: /service/cache
    read_only: true
    tmpfs: [/tmp]
    volumes: ["service:/service"]
    ports: ["${LISTEN:-127.0.0.1}:8081:8080"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
      start_period: 5m
    stop_grace_period: 30s
    restart: unless-stopped

networks:
  model:
  etcd: {internal: true}

volumes:
  models:
  milvus:
  service:
