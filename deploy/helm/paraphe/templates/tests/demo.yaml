apiVersion: v1
kind: Pod
metadata:
  {{- include "paraphe.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
    {{- with .Values.setup.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  restartPolicy: Never
  {{- /* The scripted model plays, so that a test spends no quota. */ -}}
  {{- include "paraphe.podSpec" (dict
    "root" . "values" .Values.setup "name" "demo" "image" "evaluator" "owners" (list "api")
    "command" (list "paraphe" "eval" "demo" "--model" "reference" "--threshold" "1" "--out" "/tmp/reports")
  ) | nindent 2 }}
