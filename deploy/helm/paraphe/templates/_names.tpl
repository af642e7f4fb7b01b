{{/* Returns the start of every name. It leaves room for the longest part's name, and for what Kubernetes adds. */}}
{{- define "paraphe.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-paraphe" .Release.Name) (contains "paraphe" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 38 | trimSuffix "-" -}}
{{- end -}}

{{/* Takes the root context and a part's name, in a list, as the two templates below do. */}}
{{- define "paraphe.selector" -}}
{{- $root := first . -}}
app.kubernetes.io/name: paraphe
app.kubernetes.io/instance: {{ $root.Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "paraphe.labels" -}}
{{- $root := first . -}}
{{ include "paraphe.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "paraphe.metadata" -}}
{{- $root := first . -}}
name: {{ include "paraphe.fullname" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "paraphe.labels" . | nindent 2 }}
{{- end -}}

{{/* Takes the root context and a service's name. */}}
{{- define "paraphe.image" -}}
{{- $root := first . -}}
{{- with $root.Values.image.registry }}{{ trimSuffix "/" . }}/{{ end -}}
paraphe-{{ last . }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}
{{- end -}}

{{- define "paraphe.secretName" -}}
{{- .Values.existingSecret | default (printf "%s-secrets" (include "paraphe.fullname" .)) -}}
{{- end -}}

{{/* Maps each key of the stack's Secret to its file under /state/secrets. The file's folder names its owner. */}}
{{- define "paraphe.secretFiles" -}}
token: api/token
postgres-password: postgres/password
backoffice-password: backoffice/password
evaluator-password: evaluator/password
evaluator-seal: evaluator/seal
clerk-password: evaluator/clerk
agent-password: agent/password
agent-seal: agent/seal
witness-password: agent/witness
{{- end -}}

{{/* Returns "true" unless the trial agents' replicas are 0. With none given, an autoscaler chooses them. */}}
{{- define "paraphe.hasTrialAgents" -}}
{{- if ne (toJson .Values.trialAgent.replicas) "0" }}true{{ end -}}
{{- end -}}
