{{- range $role, $about := include "kleefleet.roles" . | fromYaml }}
{{- if $about.port }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kleefleet.metadata" (list $ $role) | nindent 2 }}
spec:
  selector:
    {{- include "kleefleet.selector" (list $ $role) | nindent 4 }}
  ports:
    - {name: {{ ternary "redis" "http" (eq $role "redis") }}, port: {{ $about.port }}, targetPort: {{ $role }}}
{{- end }}
{{- end }}
---
# Lists every process for Prometheus. Redis has no port of this name, so it is left out.
apiVersion: v1
kind: Service
metadata:
  {{- include "kleefleet.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "kleefleet.release" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9100, targetPort: metrics}
