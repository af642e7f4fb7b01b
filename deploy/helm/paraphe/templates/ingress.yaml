{{- $values := .Values.ingress -}}
{{- if $values.enabled -}}
{{- $hosts := compact (list $values.evaluatorHost $values.consoleHost) -}}
{{- if not $hosts -}}
{{- fail "An Ingress needs ingress.evaluatorHost, ingress.consoleHost, or both." -}}
{{- else if eq $values.evaluatorHost $values.consoleHost -}}
{{- fail "ingress.evaluatorHost and ingress.consoleHost must differ, since each service has its pages at /." -}}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "paraphe.metadata" (list . "ingress") | nindent 2 }}
  {{- with $values.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with $values.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $values.tlsSecret }}
  tls:
    - {secretName: {{ quote . }}, hosts: {{ toJson $hosts }} }
  {{- end }}
  rules:
    {{- range $service, $host := dict "evaluator" $values.evaluatorHost "agent" $values.consoleHost }}
    {{- if $host }}
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "paraphe.fullname" $ }}-{{ $service }}
                port: {name: http}
    {{- end }}
    {{- end }}
{{- end }}
