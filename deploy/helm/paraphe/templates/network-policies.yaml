{{- /* Returns a peer that stands for these parts of the release. Takes the root context and their names. */ -}}
{{- define "paraphe.peer" -}}
podSelector:
  matchLabels: {app.kubernetes.io/name: paraphe, app.kubernetes.io/instance: {{ (first .).Release.Name | quote }} }
  matchExpressions:
    - {key: app.kubernetes.io/component, operator: In, values: {{ last . | toJson }} }
{{- end -}}

{{- /* A policy can only allow. So this returns the ranges of TCP ports that lie between the closed ones. */ -}}
{{- define "paraphe.portsBut" -}}
{{- $closed := list -}}
{{- range . }}{{ $closed = append $closed (printf "%05d" (int .)) }}{{ end -}}
{{- $from := 1 -}}
{{- range append (uniq $closed | sortAlpha) "65536" -}}
{{- $port := atoi . -}}
{{- if lt $from $port }}
- {protocol: TCP, port: {{ $from }}, endPort: {{ sub $port 1 }} }
{{- end -}}
{{- $from = add1 $port | int -}}
{{- end -}}
{{- end -}}

{{- $values := .Values.networkPolicy -}}
{{- if $values.enabled -}}
{{- $control := list "evaluator" "worker" "agent" "trial-agent" -}}
{{- $data := concat $control (list "backoffice" "setup") -}}
{{- $closed := append $values.closedPorts (ternary 5432 .Values.postgres.external.port (empty .Values.postgres.external.host)) -}}
{{- $callers := dict
  "evaluator" (append $control "test") "agent" $control "trial-agent" $control "browser" $control "worker" list
  "backoffice" (append $control "browser")
-}}
{{- if .Values.application.image -}}
{{- $_ := set $callers "application" (append $control "browser") -}}
{{- $closed = append $closed .Values.application.database.port -}}
{{- if eq (splitList "." .Values.application.database.host | first) (printf "%s-postgres" (include "paraphe.fullname" .)) -}}
{{- $data = concat $data (list "application" "clone") -}}
{{- end -}}
{{- end -}}
{{- $ports := dict "evaluator" 8700 "agent" 8701 "trial-agent" 8701 "browser" 8702 "backoffice" 8703 "application" .Values.application.port -}}
{{- $published := dict "evaluator" .Values.ingress.evaluatorHost "agent" .Values.ingress.consoleHost -}}
{{- range $name, $from := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "paraphe.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "paraphe.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress{{ if eq $name "browser" }}, Egress{{ end }}]
  ingress:
    {{- if $from }}
    - ports: [{port: {{ get $ports $name }} }]
      from:
        - {{ include "paraphe.peer" (list $ $from) | fromYaml | toJson }}
    {{- end }}
    {{- if and (hasKey $published $name) $values.clients }}
    - ports: [{port: {{ get $ports $name }} }]
      from: {{ toJson $values.clients }}
    {{- else if and $.Values.ingress.enabled (get $published $name) }}
    - ports: [{port: {{ get $ports $name }} }]
    {{- end }}
    {{- if and $.Values.metrics.enabled (ne $name "application") }}
    - ports: [{port: {{ $.Values.metrics.port }} }]
      {{- with $values.scrapers }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
  {{- if eq $name "browser" }}
  egress:
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
    - to:
        - {{ include "paraphe.peer" (list $ (list "backoffice" "application")) | fromYaml | toJson }}
    {{- range $values.browserEgress }}
    - {{ toJson . }}
    {{- else }}
    - ports:
        {{- include "paraphe.portsBut" $closed | trim | nindent 8 }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not .Values.postgres.external.host }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "paraphe.metadata" (list . "postgres") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "paraphe.selector" (list . "postgres") | nindent 6 }}
  policyTypes: [Ingress, Egress]  # It calls nobody.
  ingress:
    - ports: [{port: 5432}]
      from:
        - {{ include "paraphe.peer" (list . $data) | fromYaml | toJson }}
{{- end }}
---
# The set-up job has every secret, and calls Postgres alone.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "paraphe.metadata" (list . "setup") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "paraphe.selector" (list . "setup") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        - {protocol: TCP, port: {{ ternary 5432 .Values.postgres.external.port (empty .Values.postgres.external.host) }} }
{{- end }}
