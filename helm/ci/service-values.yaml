# The review service on two replicas, for a GitLab outside the cluster. No job reaches the servers.
image:
  repository: registry.example.com/platform/cr-job
vllm:
  url: https://llm.example.com/v1
gitlab:
  url: https://gitlab.example.com
service:
  projects: [shop, payments/*, "!shop/legacy"]
  policy: platform/review-policy
  replicas: 2
  postgres: true
  ingress:
    host: review.example.com
    className: nginx
    tlsSecret: review-tls
    annotations:
      nginx.ingress.kubernetes.io/proxy-body-size: 25m
  clients:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress-nginx}
networkPolicy:
  clients: []
