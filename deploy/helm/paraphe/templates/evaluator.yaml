{{- $env := list -}}
{{- if .Values.application.image -}}
{{- $env = list (dict "name" "PARAPHE_COPIES" "value" (include "paraphe.copies" .)) -}}
{{- end -}}
{{ include "paraphe.workload" (dict
  "root" . "values" .Values.evaluator "name" "evaluator" "image" "evaluator" "port" 8700 "replicas" 1
  "owners" (list "api" "evaluator") "usesPostgres" true "waitsAs" "evaluator" "env" $env
) }}
