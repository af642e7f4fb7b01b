{{- /* A worker touches its file only while Postgres answers. A restart would lose what it has yet to store, so it has no liveness probe. */ -}}
{{- $isAlive := list "sh" "-c" "find /state/worker.alive -newermt '-30 seconds' | grep -q ." -}}
{{- $probe := dict "exec" (dict "command" $isAlive) "periodSeconds" 5 "timeoutSeconds" 10 -}}
{{ include "paraphe.workload" (dict
  "root" . "values" .Values.worker "name" "worker" "image" "evaluator" "replicas" .Values.worker.replicas
  "owners" (list "api" "evaluator") "usesPostgres" true "waitsAs" "evaluator" "drains" true
  "container" (dict "readinessProbe" $probe)
) }}
