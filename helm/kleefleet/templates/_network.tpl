{{/* The company's network. Every process gets the authorities and the client certificate, since Redis may want them. */}}

{{- define "kleefleet.anyAddress" -}}
{{ ternary "[::]" "0.0.0.0" (eq (.Values.network).ipv6 true) }}
{{- end }}

{{/* The files that are set, each with its variable. */}}
{{- define "kleefleet.networkFiles" -}}
{{- $secrets := include "kleefleet.secrets" . | fromYaml }}
{{- range $name, $variable := dict "networkCa" "KLEEFLEET_NETWORK_CA_FILE" "clientCertificate" "KLEEFLEET_NETWORK_CERT_FILE" }}
{{- with get $secrets $name }}
{{ kebabcase $name }}: {variable: {{ $variable }}, secret: {{ toJson . }}}
{{- end }}
{{- end }}
{{- end }}

{{/* The variables of one process, as a map. Takes (list $ ROLE). */}}
{{- define "kleefleet.networkEnv" -}}
{{- $ := first . }}
{{- $about := get (include "kleefleet.roles" $ | fromYaml) (last .) }}
{{- range $name, $file := include "kleefleet.networkFiles" $ | fromYaml }}
{{ $file.variable }}: /secrets/{{ $name }}/file.pem
{{- end }}
{{- with ($.Values.network).noProxy }}
KLEEFLEET_NETWORK_NO_PROXY: {{ join "," . | quote }}
{{- end }}
{{- if and (has "redis" $about.calls) $.Values.redis.sentinels }}
{{- if $.Values.redis.enabled }}{{ fail "redis.sentinels needs redis.enabled=false and secrets.redisUrl" }}{{ end }}
KLEEFLEET_REDIS_SENTINELS: {{ join " " $.Values.redis.sentinels | quote }}
{{- end }}
{{- end }}

{{- define "kleefleet.networkMounts" -}}
{{- range $name, $_ := include "kleefleet.networkFiles" . | fromYaml }}
- {name: {{ $name }}, mountPath: /secrets/{{ $name }}, readOnly: true}
{{- end }}
{{- end }}

{{- define "kleefleet.networkVolumes" -}}
{{- range $name, $file := include "kleefleet.networkFiles" . | fromYaml }}
- name: {{ $name }}
  secret:
    secretName: {{ $file.secret.name | quote }}
    items: [{key: {{ $file.secret.key | quote }}, path: file.pem, mode: 0440}]
{{- end }}
{{- end }}
