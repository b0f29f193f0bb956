{{- if not .Values.vllm.url }}
{{- $name := printf "%s-vllm" (include "cr.name" .) }}
{{- $labels := include "cr.labels" (list . "vllm") }}
{{- $vllm := .Values.vllm }}
{{- $gateway := .Files.Get "files/gateway.conf" | replace "vllm:8000" "127.0.0.1:8000" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
data:
  gateway.conf: | {{- $gateway | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  type: {{ $vllm.service.type }}
  selector: {{- $labels | nindent 4 }}
  # One job's requests share a prefix, which only the replica that saw it has cached.
  # The service is one client with many reviews, and would leave the other replicas idle.
  sessionAffinity: {{ empty (.Values.service).projects | ternary "ClientIP" "None" }}
  ports:
    - {name: http, port: 8080, targetPort: gateway}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ $vllm.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        checksum/gateway: {{ sha256sum $gateway }}
    spec:
      {{- include "cr.pod" (list . $vllm 2000) | nindent 6 }}
      {{- with $vllm.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      containers:
        - name: vllm
          image: {{ quote $vllm.image }}
          # With an empty key, vLLM would ask for none.
          command: [sh, -c, ': "${VLLM_API_KEY:?model-key is empty}"; exec "$@"', sh]
          args:
            - vllm
            - serve
            - {{ quote $vllm.model }}
            - --port=8000
            - --host=127.0.0.1
            - --max-model-len=auto
            - --gpu-memory-utilization=0.92
            - --max-num-seqs=8
            - --enable-prompt-tokens-details
            - --scheduling-policy=priority
            - '--structured-outputs-config={"backend":"guidance","disable_any_whitespace":true}'
            {{- range $vllm.modelFlags }}
            - {{ quote . }}
            {{- end }}
            - --tensor-parallel-size={{ $vllm.tensorParallel }}
            {{- range $vllm.extraFlags }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- include "cr.fromSecret" (list . "VLLM_API_KEY" "model-key") | nindent 12 }}
            - {name: VLLM_NO_USAGE_STATS, value: "1"}
            - {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
            - {name: VLLM_HOST_IP, value: 127.0.0.1}
            - {name: GLOO_SOCKET_IFNAME, value: lo}
            - {name: HF_HOME, value: /models/huggingface}
            - {name: VLLM_CACHE_ROOT, value: /models/vllm}
            - {name: HF_HUB_OFFLINE, value: {{ ternary "1" "0" $vllm.offline | quote }}}
            {{- range $vllm.env }}
            - {{ toJson . }}
            {{- end }}
          resources: {{ merge (dict "limits" (dict $vllm.gpuResource $vllm.tensorParallel)) (deepCopy $vllm.resources) | toJson }}
          securityContext: {{- include "cr.unprivileged" . | nindent 12 }}
          startupProbe:
            httpGet: {path: /health, port: 8081}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: {{ mul $vllm.startupMinutes 6 }}
          readinessProbe:
            httpGet: {path: /health, port: 8081}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: 8081}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          volumeMounts:
            - {name: data, mountPath: /models}
            - {name: shm, mountPath: /dev/shm}
        - name: gateway
          image: {{ quote .Values.gateway.image }}
          command: [nginx, -c, /etc/gateway/gateway.conf, -g, daemon off;]
          ports:
            - {name: gateway, containerPort: 8080}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            {{- include "cr.unprivileged" . | nindent 12 }}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: gateway, mountPath: /etc/gateway, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: gateway
          configMap: {name: {{ $name }}}
        - name: tmp
          emptyDir: {}
        # Tensor-parallel workers talk through shared memory.
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 8Gi}
        {{- include "cr.existingClaim" $vllm.persistence | nindent 8 }}
  {{- include "cr.claimTemplate" $vllm.persistence | nindent 2 }}
{{- if .Values.ingress.host }}
---
{{ include "cr.ingress" (list . "vllm" .Values.ingress "Prefix" (list "/")) }}
{{- end }}
{{- else if .Values.ingress.host }}
{{- fail "ingress.host exposes the chart's own vLLM, and vllm.url turns that off" }}
{{- end }}
