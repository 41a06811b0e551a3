{{- range $role, $_ := pick (include "kleefleet.roles" . | fromYaml) "console" "gateway" "links" }}
{{- $section := get $.Values $role }}
{{- with $section.ingress }}
{{- if .host }}
{{- if and $.Values.networkPolicy.enabled (not $section.allowFrom) }}
{{- fail (printf "%s.ingress needs %s.allowFrom to name the ingress controller, or the NetworkPolicy would block it" $role $role) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "kleefleet.metadata" (list $ $role) | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ .host | quote }}], secretName: {{ .tlsSecret | quote }}}
  {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          - path: {{ .path | quote }}
            pathType: Prefix
            backend:
              service: {name: {{ include "kleefleet.name" $ }}-{{ $role }}, port: {name: http}}
{{- end }}
{{- end }}
{{- end }}
