{{/* Short enough for a StatefulSet's revision label, with the longest role after it. */}}
{{- define "kleefleet.name" -}}
{{- $name := ternary .Release.Name (printf "%s-kleefleet" .Release.Name) (contains "kleefleet" .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 42 }}{{ printf "%s-%s" (trunc 35 $name | trimSuffix "-") (sha256sum $name | trunc 6) }}{{ else }}{{ $name }}{{ end -}}
{{- end }}

{{/* The `fleet` label of this release's metrics. */}}
{{- define "kleefleet.fleet" -}}
{{ .Release.Namespace }}/{{ .Release.Name }}
{{- end }}

{{- define "kleefleet.release" -}}
app.kubernetes.io/name: kleefleet
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* These two take (list $ ROLE). */}}
{{- define "kleefleet.selector" -}}
{{ include "kleefleet.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "kleefleet.labels" -}}
{{- $ := first . -}}
{{ include "kleefleet.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "kleefleet.metadata" -}}
name: {{ include "kleefleet.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "kleefleet.labels" . | nindent 2 }}
{{- end }}

{{/*
The roles that this release runs: each one's port, the roles that it calls, and the only secrets that it gets.
The gateway has neither Redis nor the desk's token, and no worker has the operator's. Only the gateway has the
directory's and the mail server's.
*/}}
{{- define "kleefleet.roles" -}}
worker: {calls: [redis, gateway], secrets: [deskToken, redisPassword, redisUrl, gatewayToken, modelKey, alertUrls, sentinelPassword, proxyUrl, networkCa, clientCertificate]}
scheduler: {calls: [redis, gateway], secrets: [deskToken, redisPassword, redisUrl, gatewayToken, alertUrls, sentinelPassword, proxyUrl, networkCa, clientCertificate]}
{{- if .Values.gateway.enabled }}
gateway: {port: 8081, calls: [], secrets: [gatewayToken, operatorToken, modelKey, alertUrls, directoryPassword, directoryCa, mailUrl, proxyUrl, networkCa, clientCertificate]}
{{- end }}
{{- if .Values.console.enabled }}
console: {port: 8080, calls: [redis, gateway], secrets: [deskToken, redisPassword, redisUrl, operatorToken, wakeToken, oidcClientSecret, alertUrls, sentinelPassword, proxyUrl, networkCa, clientCertificate]}
{{- end }}
{{- if (.Values.links).enabled }}
links: {port: 8080, calls: [redis, gateway], secrets: [redisPassword, redisUrl, sentinelPassword, networkCa, clientCertificate]}
{{- end }}
{{- if .Values.flower.enabled }}
flower: {port: 5555, calls: [redis], secrets: [redisPassword, redisUrl, flowerPassword, sentinelPassword, networkCa, clientCertificate]}
{{- end }}
{{- if .Values.redis.enabled }}
redis: {port: 6379, calls: [], secrets: [redisPassword]}
{{- end }}
{{- end }}

{{/* The secrets in use, by name, each with the Secret and the key that hold it. */}}
{{- define "kleefleet.secrets" -}}
{{- $always := dict "deskToken" true "operatorToken" true "gatewayToken" .Values.gateway.enabled "flowerPassword" .Values.flower.enabled "redisPassword" .Values.redis.enabled "redisUrl" (not .Values.redis.enabled) -}}
{{- range $name, $secret := .Values.secrets }}
{{- if ternary (get $always $name) (or $secret.existingSecret $secret.value) (hasKey $always $name) }}
{{ $name }}: {name: {{ $secret.existingSecret | default (printf "%s-secrets" (include "kleefleet.name" $)) | quote }}, key: {{ $secret.key | quote }}}
{{- end }}
{{- end }}
{{- end }}

{{/* The address that mailed links start with, or nothing. */}}
{{- define "kleefleet.consoleUrl" -}}
{{- $host := "" }}
{{- if (.Values.links).enabled }}{{ $host = .Values.links.ingress.host }}{{ else if .Values.console.enabled }}{{ $host = .Values.console.ingress.host }}{{ end }}
{{- if .Values.console.url }}{{ .Values.console.url }}{{ else if $host }}https://{{ $host }}{{ end }}
{{- end }}

{{/* A role's section over `common`. Takes (list $ ROLE). */}}
{{- define "kleefleet.section" -}}
{{- $common := (first .).Values.common }}
{{- $own := get (first .).Values (last .) }}
{{- $all := deepCopy $common }}
{{- range $key, $value := $own }}{{ $_ := set $all $key $value }}{{ end }}
{{- $_ := set $all "env" (mergeOverwrite (deepCopy ($common.env | default dict)) ($own.env | default dict)) }}
{{- range list "envFrom" "volumes" "volumeMounts" }}
{{- $_ := set $all . (concat (get $common . | default list) (get $own . | default list)) }}
{{- end }}
{{- toYaml $all }}
{{- end }}

{{/* A ConfigMap key for a project file, whose path may hold characters that a key may not. */}}
{{- define "kleefleet.fileKey" -}}
{{ regexReplaceAll "[^A-Za-z0-9._-]+" . "_" | trunc 200 }}-{{ sha256sum . | trunc 8 }}
{{- end }}

{{- define "kleefleet.claim" -}}
{{- /* No labels: a StatefulSet refuses any change here, and the chart's version would be one. */ -}}
- metadata:
    name: state
  spec:
    accessModes: [ReadWriteOnce]
    {{- with .className }}
    storageClassName: {{ . | quote }}
    {{- end }}
    resources:
      requests:
        storage: {{ .size }}
{{- end }}
