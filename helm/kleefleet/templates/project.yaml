{{- $bytes := 0 }}
{{- range $path, $text := .Values.project.files }}
{{- $bytes = add $bytes (len $text) }}
{{- if and (hasPrefix "runbooks/" $path) (hasSuffix ".toml" $path) (not $.Values.gateway.enabled) }}
{{- fail (printf "project.files has %s, and runbooks are run by the gateway: set gateway.enabled" $path) }}
{{- end }}
{{- end }}
{{- if gt $bytes 1000000 }}
{{- fail "project.files is over the 1 MB that a ConfigMap holds: use project.volume" }}
{{- else if and .Values.project.volume .Values.project.files }}
{{- fail "project has both files and volume: keep one" }}
{{- else if not .Values.project.volume }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kleefleet.metadata" (list . "project") | nindent 2 }}
{{- with .Values.project.files }}
data:
  {{- range $path, $text := . }}
  {{ include "kleefleet.fileKey" $path | quote }}: {{ quote $text }}
  {{- end }}
{{- end }}
{{- end }}
