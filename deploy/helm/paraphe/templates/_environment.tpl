{{/* Returns the variables that say where Postgres is. */}}
{{- define "paraphe.postgresEnv" -}}
{{- $external := .Values.postgres.external -}}
{{- if $external.host -}}
- {name: PARAPHE_POSTGRES, value: "{{ $external.host }}:{{ $external.port }}"}
- name: PARAPHE_POSTGRES_PARAMETERS
  value: sslmode={{ $external.sslmode }}{{ if $external.caSecret }}&sslrootcert=/etc/postgres-ca/ca.crt{{ end }}
{{- else -}}
- {name: PARAPHE_POSTGRES, value: "{{ include "paraphe.fullname" . }}-postgres:5432"}
{{- end -}}
{{- end -}}

{{/* Returns the variables that say where the services are. */}}
{{- define "paraphe.urlEnv" -}}
{{- $name := include "paraphe.fullname" . -}}
- {name: PARAPHE_EVALUATOR_URL, value: "http://{{ $name }}-evaluator:8700"}
- {name: PARAPHE_AGENT_URL, value: "http://{{ $name }}-agent:8701"}
- {name: PARAPHE_BROWSER_URL, value: "http://{{ $name }}-browser:8702"}
- {name: PARAPHE_BACKOFFICE_URL, value: "http://{{ $name }}-backoffice:8703"}
{{- if include "paraphe.hasTrialAgents" . }}
- {name: PARAPHE_TRIAL_AGENT_URL, value: "http://{{ $name }}-trial-agent:8701"}
{{- end }}
{{- end -}}

{{/* Returns a list of variables in which the last of each name wins, since Kubernetes refuses to apply a name twice. */}}
{{- define "paraphe.mergedEnv" -}}
{{- $names := list -}}
{{- $byName := dict -}}
{{- range . -}}
{{- $names = append $names .name -}}
{{- $_ := set $byName .name . -}}
{{- end -}}
{{- range uniq $names }}
- {{ get $byName . | toJson }}
{{- end -}}
{{- end -}}

{{/* Returns a value as a variable's text. Helm would write a large number with an exponent. */}}
{{- define "paraphe.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end -}}
{{- end -}}

{{/* Returns the variables that name one of the application's databases. Takes the root context and that name. */}}
{{- define "paraphe.slotDatabaseEnv" -}}
{{- $root := first . -}}
{{- $database := $root.Values.application.database -}}
- name: PARAPHE_SLOT_PASSWORD
  valueFrom:
    secretKeyRef:
      name: {{ $database.existingSecret | default (printf "%s-application" (include "paraphe.fullname" $root)) | quote }}
      key: {{ ternary "password" $database.passwordKey (empty $database.existingSecret) | quote }}
- name: PARAPHE_SLOT_DATABASE
  value: "postgresql://{{ include "paraphe.inUrl" $database.user }}:$(PARAPHE_SLOT_PASSWORD)@{{ $database.host }}:{{ $database.port }}/{{ last . }}{{ with $database.parameters }}?{{ . }}{{ end }}"
{{- end -}}

{{- define "paraphe.inUrl" -}}
{{- urlquery . | replace "+" "%20" -}}
{{- end -}}

{{/* Returns the JSON that tells the evaluator where each copy of the application is. */}}
{{- define "paraphe.copies" -}}
{{- $name := printf "%s-application" (include "paraphe.fullname" .) -}}
{{- $application := .Values.application -}}
{{- $database := $application.database -}}
{{- $copies := list -}}
{{- range until (int $application.slots) -}}
{{- $origin := printf "http://%s-%d.%s:%d" $name . $name (int $application.port) -}}
{{- $copies = append $copies (dict "origin" $origin "database" (printf "%s_copy_%d" $database.name .)) -}}
{{- end -}}
{{- dict (printf "%s:%d/%s" $database.host (int $database.port) $database.name) $copies | toJson -}}
{{- end -}}
