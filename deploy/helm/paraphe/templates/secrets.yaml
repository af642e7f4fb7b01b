{{- $name := include "paraphe.fullname" . -}}
{{- $external := .Values.postgres.external -}}
{{- $database := .Values.application.database -}}
{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "paraphe.secretName" .)).data | default dict }}
{{- $claim := printf "data-%s-postgres-0" $name }}
{{- if and (not $kept) (not $external.host) (lookup "v1" "PersistentVolumeClaim" .Release.Namespace $claim) }}
{{- fail (printf "The volume %s is left from an earlier install, and the Secret %s that opens it is gone. Restore that Secret, name a copy of it in existingSecret, or delete the volume's claim to start empty." $claim (include "paraphe.secretName" .)) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "paraphe.metadata" (list . "secrets") | nindent 2 }}
  annotations:
    # The data outlives an uninstall, and cannot be read without these.
    helm.sh/resource-policy: keep
data:
  {{- range $key, $_ := include "paraphe.secretFiles" . | fromYaml }}
  {{ $key }}: {{ get $kept $key | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
{{- with .Values.model.env }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "paraphe.metadata" (list $ "model") | nindent 2 }}
data:
  {{- range $key, $value := . }}
  {{ $key }}: {{ include "paraphe.text" $value | b64enc | quote }}
  {{- end }}
{{- end }}
{{- if and $external.host (not $external.existingSecret) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "paraphe.metadata" (list . "postgres") | nindent 2 }}
data:
  password: {{ required "An external Postgres needs postgres.external.password or postgres.external.existingSecret." $external.password | b64enc | quote }}
{{- end }}
{{- if and .Values.application.image (not $database.existingSecret) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "paraphe.metadata" (list . "application") | nindent 2 }}
data:
  {{- $password := required "An application needs application.database.password or application.database.existingSecret." $database.password }}
  password: {{ include "paraphe.inUrl" $password | b64enc | quote }}
{{- end }}
{{- range $key, $_ := .Values.settings }}
{{- if regexMatch "_API_KEY$|^PARAPHE_TOKEN$|^PARAPHE_BACKOFFICE_PASSWORD$" $key }}
{{- fail (printf "settings.%s would be shown in every pod. A model's key goes in `model`, and the stack's own secrets in `existingSecret`." $key) }}
{{- end }}
{{- end }}
