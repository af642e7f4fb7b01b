{{- $external := .Values.postgres.external -}}
{{- $job := dict
  "root" . "values" .Values.setup "name" "setup" "image" "evaluator" "usesPostgres" true
  "command" (list "paraphe" "provision" "--name" (printf "%s/%s" .Release.Namespace .Release.Name))
  "owners" (list "api" "backoffice" "agent" "evaluator" "postgres")
-}}
{{- if $external.host -}}
{{- $secret := $external.existingSecret | default (printf "%s-postgres" (include "paraphe.fullname" .)) -}}
{{- $item := dict "key" (ternary "password" $external.passwordKey (empty $external.existingSecret)) "path" "password" -}}
{{- $job = mergeOverwrite $job (dict
  "owners" (without $job.owners "postgres")
  "env" (list
    (dict "name" "PARAPHE_POSTGRES_ADMIN" "value" $external.user)
    (dict "name" "PARAPHE_POSTGRES_ADMIN_DATABASE" "value" $external.database))
  "volumes" (list (dict "name" "admin" "secret" (dict "secretName" $secret "defaultMode" 288 "items" (list $item))))
  "volumeMounts" (list (dict "name" "admin" "mountPath" "/state/secrets/postgres" "readOnly" true))
) -}}
{{- end -}}
{{ include "paraphe.job" $job }}
