{{/* Returns the probes of a service that answers on the port `http`. A busy one may be slow, and is not dead for that. */}}
{{- define "paraphe.httpProbes" -}}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 150
readinessProbe:
  httpGet: {path: {{ ternary "/readyz" "/healthz" . }}, port: http}
  periodSeconds: 5
  timeoutSeconds: 10
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
{{- end -}}

{{/*
Returns a service's workload, with its Service if it has a port. It takes the dict of paraphe.podSpec, and:
  port        the port that it answers on
  replicas    how many there are
  isSingle    whether two must never run at once, which only a StatefulSet promises
  annotations those of its pods
*/}}
{{- define "paraphe.workload" -}}
{{- $root := .root -}}
{{- $part := list $root .name -}}
{{- $command := list "paraphe" "serve" .name -}}
{{- $container := .container | default dict -}}
{{- $annotations := merge dict (.values.podAnnotations | default dict) (.annotations | default dict) -}}
{{- $ports := list -}}
{{- if .port -}}
{{- $ports = append $ports (dict "name" "http" "containerPort" .port) -}}
{{- $container = merge $container (include "paraphe.httpProbes" (not (empty .drains)) | fromYaml) -}}
{{- end -}}
{{- if not (or .drains .isSingle) -}}
{{- /* It answers a little longer, until the cluster has stopped sending it requests. */ -}}
{{- $_ := set $container "lifecycle" (dict "preStop" (dict "exec" (dict "command" (list "sleep" "5")))) -}}
{{- end -}}
{{- if $root.Values.metrics.enabled -}}
{{- $port := toJson $root.Values.metrics.port -}}
{{- $command = concat $command (list "--metrics-port" $port) -}}
{{- $ports = append $ports (dict "name" "metrics" "containerPort" (int $port)) -}}
{{- $annotations = merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" $port "prometheus.io/path" "/metrics") -}}
{{- end -}}
{{- if $ports }}{{ $_ := set $container "ports" $ports }}{{ end -}}
apiVersion: apps/v1
kind: {{ if .isSingle }}StatefulSet{{ else }}Deployment{{ end }}
metadata:
  {{- include "paraphe.metadata" $part | nindent 2 }}
spec:
  {{- if not (kindIs "invalid" .replicas) }}
  replicas: {{ .replicas }}
  {{- end }}
  {{- if .isSingle }}
  serviceName: {{ include "paraphe.fullname" $root }}-{{ .name }}
  podManagementPolicy: Parallel  # An upgrade then replaces a pod that never became ready.
  {{- else }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  {{- end }}
  selector:
    matchLabels:
      {{- include "paraphe.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "paraphe.labels" $part | nindent 8 }}
      {{- with $annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      {{- include "paraphe.podSpec" (set (set . "command" $command) "container" $container) | nindent 6 }}
{{- if .port }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "paraphe.metadata" $part | nindent 2 }}
spec:
  {{- if .drains }}
  clusterIP: None  # A caller takes each of the name's addresses in turn, and stays with the replica that has its work.
  {{- end }}
  selector:
    {{- include "paraphe.selector" $part | nindent 4 }}
  ports:
    - {name: http, port: {{ .port }}, targetPort: http}
{{- end }}
{{- end -}}

{{/*
Returns a Job that runs once for each install or upgrade. It takes the dict of paraphe.podSpec.

It is not a hook: one that runs before an install would find no Postgres, and one that runs after it would wait for
pods that wait for it. A Job cannot be changed, so its name changes with its pod and with the release's revision.
*/}}
{{- define "paraphe.job" -}}
{{- $part := list .root .name -}}
{{- $spec := include "paraphe.podSpec" . -}}
{{- $annotations := .values.podAnnotations | default dict | toJson -}}
{{- $hash := list $spec $annotations (include "paraphe.labels" $part) .root.Release.Revision | toJson | sha256sum | trunc 8 -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "paraphe.fullname" .root }}-{{ .name }}-{{ $hash }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- include "paraphe.labels" $part | nindent 4 }}
spec:
  backoffLimit: 6
  # Exit code 2 says that something must be corrected first, so another try would be in vain.
  podFailurePolicy:
    rules:
      - {action: FailJob, onExitCodes: {operator: In, values: [2]}}
  template:
    metadata:
      labels:
        {{- include "paraphe.labels" $part | nindent 8 }}
      annotations: {{ $annotations }}
    spec:
      restartPolicy: Never
      {{- $spec | nindent 6 }}
{{- end -}}
