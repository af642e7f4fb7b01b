{{- $values := .Values.postgres -}}
{{- $part := list . "postgres" -}}
{{- if and $values.external.caSecret (not $values.external.host) -}}
{{- fail "postgres.external.caSecret needs postgres.external.host." -}}
{{- end -}}
{{- if and $values.external.host (hasPrefix "verify" $values.external.sslmode) (not $values.external.caSecret) -}}
{{- fail (printf "sslmode %s needs the server's CA: set postgres.external.caSecret." $values.external.sslmode) -}}
{{- end -}}
{{- if not $values.external.host -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "paraphe.metadata" $part | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "paraphe.fullname" . }}-postgres
  podManagementPolicy: Parallel  # An upgrade then replaces a pod that never became ready.
  selector:
    matchLabels:
      {{- include "paraphe.selector" $part | nindent 6 }}
  template:
    metadata:
      # These labels have no version, so that an upgrade of the chart does not restart Postgres.
      labels:
        {{- include "paraphe.selector" $part | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      {{- include "paraphe.podBasics" (list . $values $values.uid) | nindent 6 }}
      containers:
        - name: postgres
          image: {{ $values.image | quote }}
          args: [postgres, -c, "max_connections={{ $values.maxConnections }}", -c, autovacuum_naptime=10s]
          {{- include "paraphe.containerBasics" (list . $values true) | nindent 10 }}
          env:
            - {name: PGDATA, value: /var/lib/postgresql/paraphe}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ include "paraphe.secretName" . | quote }}, key: postgres-password}
            {{- range $values.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: postgres, containerPort: 5432}
          # There is no liveness probe: a restart would only make a long recovery begin again.
          readinessProbe:
            exec: {command: [pg_isready, -h, 127.0.0.1, -U, postgres]}
            periodSeconds: 5
            timeoutSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: sockets, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
            {{- range $values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: sockets, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory}}
        {{- range $values.volumes }}
        - {{ toJson . }}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $values.storage | quote }} }
---
apiVersion: v1
kind: Service
metadata:
  {{- include "paraphe.metadata" $part | nindent 2 }}
spec:
  selector:
    {{- include "paraphe.selector" $part | nindent 4 }}
  ports:
    - {name: postgres, port: 5432, targetPort: postgres}
{{- end }}
