{{- if .Values.networkPolicy.enabled }}
{{- range $component, $port := dict "vllm" 8080 "milvus" 19530 }}
{{- $server := get $.Values $component }}
{{- if not $server.url }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "cr.name" $ }}-{{ $component }}
  labels: {{- include "cr.labels" (list $ $component) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "cr.labels" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ $port }}}]
      from:
        {{- range list "admin" "seed" "refresh" "service" }}
        - podSelector:
            matchLabels: {{- include "cr.labels" (list $ .) | nindent 14 }}
        {{- end }}
        {{- range $.Values.networkPolicy.clients }}
        - {{ toJson . }}
        {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- if and (eq $component "vllm") (not $server.offline) }}
    # To download the weights.
    - ports: {{ toJson $.Values.networkPolicy.downloadPorts }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
