{{/* Short enough for the suffixes that Kubernetes adds to Jobs and pods. */}}
{{- define "cr.name" -}}
{{- if gt (len .Release.Name) 36 }}{{ fail "the release name may have at most 36 characters" }}{{ end }}
{{- .Release.Name }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "cr.labels" -}}
app.kubernetes.io/name: cr-job
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "cr.image" -}}
{{ required "set image.repository to the image built from the Dockerfile" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "cr.milvusUrl" -}}
{{ .Values.milvus.url | default (printf "http://%s-milvus.%s.svc:19530" (include "cr.name" .) .Release.Namespace) }}
{{- end }}

{{/* Takes (list $ VARIABLE KEY). */}}
{{- define "cr.fromSecret" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: {name: {{ (first .).Values.secret | quote }}, key: {{ last . }}}
{{- end }}

{{/* Takes (list $ SECTION UID). Group 0 is how these images let other users in. */}}
{{- define "cr.pod" -}}
automountServiceAccountToken: false
# A Service named vllm would otherwise set VLLM_PORT, which vLLM reads as its own setting.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: 0
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson (first .).Values.imagePullSecrets }}
nodeSelector: {{ toJson (index . 1).nodeSelector }}
tolerations: {{ toJson (index . 1).tolerations }}
{{- end }}

{{- define "cr.unprivileged" -}}
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes a `persistence` section. Claims made from a template outlive the release. */}}
{{- define "cr.claimTemplate" -}}
{{- if not .existingClaim -}}
volumeClaimTemplates:
  - metadata: {name: data}
    spec: {{- include "cr.claim" . | nindent 6 }}
{{- end }}
{{- end }}

{{- define "cr.claim" -}}
accessModes: [ReadWriteOnce]
{{- with .storageClass }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests: {storage: {{ quote .size }}}
{{- end }}

{{- define "cr.existingClaim" -}}
{{- with .existingClaim -}}
- name: data
  persistentVolumeClaim: {claimName: {{ quote . }}}
{{- end }}
{{- end }}

{{- define "cr.knowledgeEnv" -}}
- {name: CR_KB, value: {{ include "cr.milvusUrl" . | quote }}}
{{ include "cr.fromSecret" (list . "MILVUS_PASSWORD" "milvus-password") }}
- {name: CR_KB_TOKEN, value: {{ printf "%s:$(MILVUS_PASSWORD)" .Values.milvus.user | quote }}}
{{- if .Values.gitlab.caConfigMap }}
- {name: CI_SERVER_TLS_CA_FILE, value: /etc/cr-job/ca.crt}
{{- end }}
{{- end }}

{{- define "cr.gitlabAndModelEnv" -}}
- {name: CR_GITLAB_URL, value: {{ required "set gitlab.url for the refresh or the service" .Values.gitlab.url | quote }}}
{{ include "cr.fromSecret" (list . "CR_GITLAB_TOKEN" "gitlab-token") }}
- {name: CR_MODEL_URL, value: {{ .Values.vllm.url | default (printf "http://%s-vllm:8080/v1" (include "cr.name" .)) | quote }}}
- {name: CR_MODEL_KEY, valueFrom: {secretKeyRef: {name: {{ quote .Values.secret }}, key: model-key, optional: true}}}
- {name: CR_MODEL_EXTRA_BODY, value: {{ quote .Values.vllm.extraBody }}}
{{- end }}

{{/* Takes (list $ COMPONENT SECTION PATH-TYPE PATHS). */}}
{{- define "cr.ingress" -}}
{{- $name := printf "%s-%s" (include "cr.name" (first .)) (index . 1) }}
{{- $ingress := index . 2 }}
{{- $type := index . 3 -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- include "cr.labels" (slice . 0 2) | nindent 4 }}
  annotations: {{ toJson $ingress.annotations }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      {{- with $ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- range last . }}
          - path: {{ . }}
            pathType: {{ $type }}
            backend:
              service: {name: {{ $name }}, port: {name: http}}
          {{- end }}
{{- end }}

{{/* A pod that may write to the knowledge base. Takes (list $ ROLE COMMAND). */}}
{{- define "cr.builder" -}}
{{- $ := first . }}
{{- $role := index . 1 -}}
metadata:
  labels: {{- include "cr.labels" (list $ $role) | nindent 4 }}
spec:
  restartPolicy: {{ eq $role "admin" | ternary "Always" "Never" }}
  {{- include "cr.pod" (list $ $.Values.jobs 10001) | nindent 2 }}
  containers:
    - name: kb-builder
      image: {{ include "cr.image" $ | quote }}
      command: {{ toJson (last .) }}
      env:
        {{- include "cr.knowledgeEnv" $ | nindent 8 }}
        {{- if eq $role "refresh" }}
        {{- include "cr.gitlabAndModelEnv" $ | nindent 8 }}
        {{- end }}
        {{- range $.Values.jobs.env }}
        - {{ toJson . }}
        {{- end }}
      {{- if ne $role "admin" }}
      resources: {{ toJson $.Values.jobs.resources }}
      {{- end }}
      securityContext: {{- include "cr.unprivileged" $ | nindent 8 }}
      {{- with $.Values.gitlab.caConfigMap }}
      volumeMounts:
        - {name: ca, mountPath: /etc/cr-job, readOnly: true}
  volumes:
    - name: ca
      configMap: {name: {{ quote . }}}
      {{- end }}
{{- end }}
