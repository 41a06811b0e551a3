{{- $before := (lookup "v1" "Secret" .Release.Namespace (printf "%s-secrets" (include "kleefleet.name" .))).data | default dict }}
{{- $data := dict }}
{{- range $name, $_ := include "kleefleet.secrets" . | fromYaml }}
{{- $secret := get $.Values.secrets $name }}
{{- if and $secret.existingSecret $secret.value }}
{{- fail (printf "secrets.%s has both existingSecret and value: keep one" $name) }}
{{- else if $secret.existingSecret }}
{{- else if hasKey $data $secret.key }}
{{- fail (printf "secrets.%s.key is the key of another secret too" $name) }}
{{- else if $secret.value }}
{{- $_ := set $data $secret.key (b64enc $secret.value) }}
{{- else if has $name (list "deskToken" "redisUrl") }}
{{- fail (printf "secrets.%s is required: set its existingSecret, or its value" $name) }}
{{- else }}
{{- $_ := set $data $secret.key (get $before $secret.key | default (randAlphaNum 40 | b64enc)) }}
{{- end }}
{{- end }}
{{- if $data }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "kleefleet.metadata" (list . "secrets") | nindent 2 }}
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
