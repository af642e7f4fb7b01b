{{- $name := include "paraphe.fullname" . -}}
{{- $modelSecrets := list -}}
{{- $annotations := dict -}}
{{- with .Values.model.existingSecret -}}
{{- $modelSecrets = append $modelSecrets (dict "secretRef" (dict "name" .)) -}}
{{- end -}}
{{- with .Values.model.env -}}
{{- $modelSecrets = append $modelSecrets (dict "secretRef" (dict "name" (printf "%s-model" $name))) -}}
{{- $annotations = dict "checksum/model" (toJson . | sha256sum) -}}
{{- end -}}
{{- $env := list -}}
{{- if and .Values.ingress.enabled .Values.ingress.consoleHost (not .Values.settings.PARAPHE_CONSOLE_URL) -}}
{{- $scheme := ternary "http" "https" (empty .Values.ingress.tlsSecret) -}}
{{- $env = list (dict "name" "PARAPHE_CONSOLE_URL" "value" (printf "%s://%s" $scheme .Values.ingress.consoleHost)) -}}
{{- else if not .Values.settings.PARAPHE_CONSOLE_URL -}}
{{- $env = list (dict "name" "PARAPHE_CONSOLE_URL" "value" "http://127.0.0.1:8701") -}}
{{- end -}}
{{ include "paraphe.workload" (dict
  "root" . "values" .Values.agent "name" "agent" "image" "agent" "port" 8701 "replicas" 1 "isSingle" true
  "owners" (list "api" "agent") "usesPostgres" true "waitsAs" "agent" "env" $env
  "container" (dict "envFrom" $modelSecrets) "annotations" $annotations
) }}
{{- if include "paraphe.hasTrialAgents" . }}
---
{{ include "paraphe.workload" (dict
  "root" . "values" .Values.trialAgent "name" "trial-agent" "image" "agent" "port" 8701 "replicas" .Values.trialAgent.replicas
  "owners" (list "api" "agent") "usesPostgres" true "waitsAs" "agent" "drains" true
  "container" (dict "envFrom" $modelSecrets) "annotations" $annotations
) }}
{{- end }}
