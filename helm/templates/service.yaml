{{- /* It is missing after an upgrade with --reuse-values. */}}
{{- $service := .Values.service | default (dict "type" "ClusterIP") }}
{{- if $service.projects }}
{{- $name := printf "%s-service" (include "cr.name" .) }}
{{- $labels := include "cr.labels" (list . "service") }}
{{- if and (gt (int $service.replicas) 1) (not $service.postgres) }}
{{- fail "more than one replica needs PostgreSQL: put its URL in the Secret's queue-url, and set service.postgres" }}
{{- end }}
{{- if and $service.nodePort (eq $service.type "ClusterIP") }}{{ fail "service.nodePort needs service.type: NodePort" }}{{ end }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  type: {{ $service.type }}
  selector: {{- $labels | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
      {{- with $service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $service.replicas }}
  {{- if $service.postgres }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  {{- else }}
  strategy: {type: Recreate}  # only one process may have the SQLite queue open
  {{- end }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "cr.pod" (list . $service 10001) | nindent 6 }}
      # The pod's own first process then clears away the children of a git that was killed.
      shareProcessNamespace: true
      containers:
        - name: service
          image: {{ include "cr.image" . | quote }}
          command: [cr-job, serve, --host=0.0.0.0, --port=8080]
          env:
            {{- include "cr.knowledgeEnv" . | nindent 12 }}
            {{- include "cr.gitlabAndModelEnv" . | nindent 12 }}
            - {name: CR_PROJECTS, value: {{ join "," $service.projects | quote }}}
            - {name: CR_HOOK_SECRET, valueFrom: {secretKeyRef: {name: {{ quote .Values.secret }}, key: hook-secret, optional: true}}}
            {{- if $service.postgres }}
            {{- include "cr.fromSecret" (list . "CR_QUEUE_URL" "queue-url") | nindent 12 }}
            {{- end }}
            - {name: CR_POLICY, value: {{ quote $service.policy }}}
            - {name: CR_COMMIT_STATUS, value: {{ quote $service.commitStatus }}}
            - {name: CR_MIRROR_GB, value: {{ quote $service.mirrorGb }}}
            - {name: CR_LEARN_AT, value: {{ quote $service.learnAt }}}
            - {name: TZ, value: {{ quote $service.timeZone }}}
            - {name: XDG_DATA_HOME, value: /data}
            - {name: XDG_CACHE_HOME, value: /cache}
            {{- range $service.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          resources: {{ toJson $service.resources }}
          securityContext:
            {{- include "cr.unprivileged" . | nindent 12 }}
            readOnlyRootFilesystem: true
          # The port opens once GitLab and the queue's database have answered.
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Not /healthz: a restart does not mend a database that is away.
          livenessProbe:
            tcpSocket: {port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.gitlab.caConfigMap }}
            - {name: ca, mountPath: /etc/cr-job, readOnly: true}
            {{- end }}
      volumes:
        - name: data
          {{- if $service.postgres }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim: {claimName: {{ $service.persistence.existingClaim | default $name | quote }}}
          {{- end }}
        - name: cache
          emptyDir: {}
        - name: tmp
          emptyDir: {}
        {{- with .Values.gitlab.caConfigMap }}
        - name: ca
          configMap: {name: {{ quote . }}}
        {{- end }}
{{- if not (or $service.postgres $service.persistence.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec: {{- include "cr.claim" $service.persistence | nindent 2 }}
{{- end }}
{{- if $service.ingress.host }}
---
{{ include "cr.ingress" (list . "service" $service.ingress "Exact" (list "/hook" "/api/review" "/api/branch-pipeline" "/healthz")) }}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $labels | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
      {{- if $service.clients }}
      from: {{ toJson $service.clients }}
      {{- else if and (eq $service.type "ClusterIP") (not $service.ingress.host) }}
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: gitlab}
        {{- range .Values.networkPolicy.clients }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
{{- end }}
{{- else if or ($service.ingress).host (ne $service.type "ClusterIP") (gt (int $service.replicas) 1) }}
{{- fail "the service is off until service.projects names the projects that it may review" }}
{{- end }}
