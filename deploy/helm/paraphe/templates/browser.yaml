{{- $name := include "paraphe.fullname" . -}}
{{- $bypass := list (printf "%s-backoffice" $name) (printf "%s-application" $name) .Values.settings.PARAPHE_UPSTREAM_PROXY_BYPASS -}}
{{ include "paraphe.workload" (dict
  "root" . "values" .Values.browser "name" "browser" "image" "browser" "port" 8702 "replicas" .Values.browser.replicas
  "owners" (list "api") "drains" true
  "env" (list (dict "name" "PARAPHE_UPSTREAM_PROXY_BYPASS" "value" (compact $bypass | join ",")))
  "volumes" (list (dict "name" "shm" "emptyDir" (dict "medium" "Memory" "sizeLimit" "1Gi")))
  "volumeMounts" (list (dict "name" "shm" "mountPath" "/dev/shm"))
) }}
