{{- $values := .Values.application -}}
{{- if $values.image -}}
{{- $part := list . "application" -}}
{{- $database := $values.database -}}
{{- range $key := list "host" "name" "user" -}}
{{- $_ := required (printf "An application needs application.database.%s." $key) (get $database $key) -}}
{{- end -}}
{{- $number := dict "name" "PARAPHE_SLOT_NUMBER" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.labels['apps.kubernetes.io/pod-index']")) -}}
{{- $clone := printf "%s_copy_$(PARAPHE_SLOT_NUMBER)" $database.name -}}
{{- $env := concat
  (list $number (dict "name" "PARAPHE_SLOT_DATABASE_NAME" "value" $clone) (dict "name" "PARAPHE_SLOT_PORT" "value" (toJson $values.port)))
  (include "paraphe.slotDatabaseEnv" (list . $clone) | fromYamlArray)
  ($values.env | default list)
-}}
{{ include "paraphe.job" (dict
  "root" . "values" .Values.setup "name" "clone" "image" "evaluator" "owners" list
  "command" (list "paraphe" "clone" "--count" (toJson $values.slots))
  "env" (include "paraphe.slotDatabaseEnv" (list . $database.name) | fromYamlArray)
) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "paraphe.metadata" $part | nindent 2 }}
spec:
  replicas: {{ $values.slots }}
  serviceName: {{ include "paraphe.fullname" . }}-application
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "paraphe.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "paraphe.selector" $part | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      {{- include "paraphe.podBasics" (list . $values $values.uid) | nindent 6 }}
      initContainers:
        - name: wait-for-clone
          image: {{ include "paraphe.image" (list . "evaluator") | quote }}
          command: [paraphe, prepare, application]
          {{- include "paraphe.containerBasics" (list . $values true) | nindent 10 }}
          env:
            {{- include "paraphe.mergedEnv" $env | trim | nindent 12 }}
          {{- with $values.volumeMounts }}
          volumeMounts: {{ toJson . }}
          {{- end }}
      containers:
        - name: application
          image: {{ $values.image | quote }}
          {{- range $key := list "command" "args" "envFrom" "volumeMounts" }}
          {{- with get $values $key }}
          {{ $key }}: {{ toJson . }}
          {{- end }}
          {{- end }}
          {{- include "paraphe.containerBasics" (list . $values false) | nindent 10 }}
          env:
            {{- include "paraphe.mergedEnv" $env | trim | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ $values.port }} }
          # A request could write to the slot's database, so the probe only opens the port.
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: 5
            timeoutSeconds: 10
      {{- with $values.volumes }}
      volumes: {{ toJson . }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "paraphe.metadata" $part | nindent 2 }}
spec:
  clusterIP: None  # Each copy has a name of its own.
  selector:
    {{- include "paraphe.selector" $part | nindent 4 }}
  ports:
    - {name: http, port: {{ $values.port }}, targetPort: http}
{{- end }}
