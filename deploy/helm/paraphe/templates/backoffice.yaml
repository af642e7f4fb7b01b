{{- /* It does not drain, so it answers a little longer, until the cluster has stopped sending it requests. */ -}}
{{- $lifecycle := dict "preStop" (dict "exec" (dict "command" (list "sleep" "5"))) -}}
{{ include "paraphe.workload" (dict
  "root" . "values" .Values.backoffice "name" "backoffice" "image" "backoffice" "port" 8703 "replicas" .Values.backoffice.replicas
  "owners" (list "backoffice") "usesPostgres" true "waitsAs" "backoffice" "container" (dict "lifecycle" $lifecycle)
) }}
