{{/* Returns what every pod's spec has. Takes the root context, the part's values and the user to run as. */}}
{{- define "paraphe.podBasics" -}}
{{- $root := index . 0 -}}
{{- $values := index . 1 -}}
{{- $uid := index . 2 | int -}}
automountServiceAccountToken: false
# Kubernetes would otherwise set variables such as PARAPHE_PORT, to addresses of its own.
enableServiceLinks: false
# The pod's first process then reaps orphans, and a command ends on SIGTERM, as with Compose's `init`.
shareProcessNamespace: true
securityContext:
  runAsNonRoot: true
  runAsUser: {{ $uid }}
  runAsGroup: {{ $uid }}
  fsGroup: {{ $uid }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $key, $value := pick $values "serviceAccountName" "nodeSelector" "tolerations" "affinity" }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end -}}

{{/* Returns what every container has. Takes the root context, the part's values, and whether its files are read-only. */}}
{{- define "paraphe.containerBasics" -}}
imagePullPolicy: {{ (index . 0).Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{ (index . 1).resources | default dict | toJson }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: {{ index . 2 }}
  capabilities: {drop: [ALL]}
{{- end -}}

{{/* Returns the keys of the stack's Secret that belong to these owners, with their files. */}}
{{- define "paraphe.secretsOf" -}}
{{- $owners := . -}}
{{- range $key, $file := include "paraphe.secretFiles" . | fromYaml -}}
{{- if has (dir $file) $owners }}
{{ $key }}: {{ $file }}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* Returns the mounts of a container of Paraphe's. Takes a part, as paraphe.podSpec does, and the secrets to mount. */}}
{{- define "paraphe.mounts" -}}
{{- $part := first . -}}
- {name: state, mountPath: /state}
- {name: tmp, mountPath: /tmp}
{{- if has "agent" $part.owners }}
- {name: agent-files, mountPath: /state/secrets/agent}
{{- end }}
{{- range $key, $file := last . }}
- {name: secrets, subPath: {{ $key }}, mountPath: /state/secrets/{{ $file }}, readOnly: true}
{{- end }}
{{- if and $part.usesPostgres $part.root.Values.postgres.external.caSecret }}
- {name: postgres-ca, mountPath: /etc/postgres-ca, readOnly: true}
{{- end }}
{{- range concat ($part.volumeMounts | default list) ($part.values.volumeMounts | default list) }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{/*
Returns the spec of a pod that runs one of Paraphe's images. It takes a dict:
  root, values   the root context, and the part's own values
  name, image    the container's name, and the service whose image it runs
  command        its command
  owners         the owners whose secrets it gets, as in Compose
  usesPostgres   whether it is told where Postgres is
  waitsAs        the service whose database must be up to date before it starts
  drains         whether it lets its trials end before it stops
  env, volumes, volumeMounts, container   what else it has
*/}}
{{- define "paraphe.podSpec" -}}
{{- $root := .root -}}
{{- $secrets := include "paraphe.secretsOf" .owners | fromYaml -}}
{{- $env := concat (list (dict "name" "HOME" "value" "/tmp")) (include "paraphe.urlEnv" $root | fromYamlArray) -}}
{{- if .usesPostgres }}{{ $env = concat $env (include "paraphe.postgresEnv" $root | fromYamlArray) }}{{ end -}}
{{- if .drains }}{{ $env = append $env (dict "name" "PARAPHE_DRAIN_SECONDS" "value" (toJson $root.Values.drainSeconds)) }}{{ end -}}
{{- range $name, $value := $root.Values.settings -}}
{{- $env = append $env (dict "name" $name "value" (include "paraphe.text" $value)) -}}
{{- end -}}
{{- $env = concat $env (.env | default list) (.values.env | default list) -}}
{{- /* Comptoir's login goes into a file of the agent's, which the init container writes. */ -}}
{{- $initSecrets := deepCopy $secrets -}}
{{- if eq (.waitsAs | default "") "agent" }}{{ $_ := set $initSecrets "clerk-password" "evaluator/clerk" }}{{ end -}}
{{ include "paraphe.podBasics" (list $root .values 10001) }}
{{- if .drains }}
terminationGracePeriodSeconds: {{ add $root.Values.drainSeconds 30 }}
{{- end }}
{{- if .waitsAs }}
initContainers:
  - name: wait-for-setup
    image: {{ include "paraphe.image" (list $root (ternary "evaluator" .image (eq .waitsAs "agent"))) | quote }}
    command: [paraphe, prepare, {{ .waitsAs }}]
    {{- include "paraphe.containerBasics" (list $root .values true) | nindent 4 }}
    env:
      {{- include "paraphe.mergedEnv" $env | trim | nindent 6 }}
    volumeMounts:
      {{- include "paraphe.mounts" (list . $initSecrets) | nindent 6 }}
{{- end }}
containers:
  - name: {{ .name }}
    image: {{ include "paraphe.image" (list $root .image) | quote }}
    command: {{ toJson .command }}
    {{- include "paraphe.containerBasics" (list $root .values true) | nindent 4 }}
    env:
      {{- include "paraphe.mergedEnv" $env | trim | nindent 6 }}
    volumeMounts:
      {{- include "paraphe.mounts" (list . $secrets) | nindent 6 }}
    {{- with .container }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
volumes:
  - {name: state, emptyDir: {}}
  - {name: tmp, emptyDir: {}}
  {{- if has "agent" .owners }}
  - {name: agent-files, emptyDir: {medium: Memory}}
  {{- end }}
  {{- if $initSecrets }}
  - name: secrets
    secret:
      secretName: {{ include "paraphe.secretName" $root | quote }}
      defaultMode: 288  # 0440
      items:
        {{- range $key, $_ := $initSecrets }}
        - {key: {{ $key }}, path: {{ $key }} }
        {{- end }}
  {{- end }}
  {{- if and .usesPostgres $root.Values.postgres.external.caSecret }}
  - name: postgres-ca
    secret:
      secretName: {{ $root.Values.postgres.external.caSecret | quote }}
      items: [{key: ca.crt, path: ca.crt}]
  {{- end }}
  {{- range concat (.volumes | default list) (.values.volumes | default list) }}
  - {{ toJson . }}
  {{- end }}
{{- end -}}
