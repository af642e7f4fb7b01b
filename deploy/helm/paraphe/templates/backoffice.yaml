{{ include "paraphe.workload" (dict
  "root" . "values" .Values.backoffice "name" "backoffice" "image" "backoffice" "port" 8703 "replicas" .Values.backoffice.replicas
  "owners" (list "backoffice") "usesPostgres" true "waitsAs" "backoffice"
) }}
