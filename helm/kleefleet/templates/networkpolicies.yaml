{{- if .Values.networkPolicy.enabled }}
{{- $roles := include "kleefleet.roles" . | fromYaml }}
{{- range $role, $about := $roles }}
{{- $section := include "kleefleet.section" (list $ $role) | fromYaml }}
{{- $callers := $section.allowFrom | default list }}
{{- $ingress := list }}
{{- $egress := list }}
{{- range $other, $its := $roles }}
{{- $peer := dict "podSelector" (dict "matchLabels" (include "kleefleet.selector" (list $ $other) | fromYaml)) }}
{{- if has $role $its.calls }}{{ $callers = append $callers $peer }}{{ end }}
{{- if has $other $about.calls }}{{ $egress = append $egress (dict "to" (list $peer) "ports" (list (dict "port" $its.port))) }}{{ end }}
{{- end }}
{{- /* A rule with no peers would admit everybody, so it is left out. */}}
{{- with $callers }}{{ $ingress = append $ingress (dict "from" . "ports" (list (dict "port" $about.port))) }}{{ end }}
{{- if ne $role "redis" }}
{{- with $.Values.networkPolicy.metricsFrom }}{{ $ingress = append $ingress (dict "from" . "ports" (list (dict "port" 9100))) }}{{ end }}
{{- range $.Values.networkPolicy.dnsPorts | default (list 53) }}
{{- $egress = append $egress (dict "ports" (list (dict "port" . "protocol" "UDP") (dict "port" . "protocol" "TCP"))) }}
{{- end }}
{{- /* Flower and the approvers' pages call nothing outside the release. */}}
{{- if not (and (has $role (list "flower" "links")) $.Values.redis.enabled) }}{{ $egress = concat $egress ($section.egress | default list) }}{{ end }}
{{- end }}
{{- if and (has $role (list "console" "gateway")) ($.Values.oidc).issuer }}{{ $egress = concat $egress ($.Values.oidc.egress | default list) }}{{ end }}
{{- if eq $role "gateway" }}
{{- if ($.Values.directory).url }}{{ $egress = concat $egress ($.Values.directory.egress | default list) }}{{ end }}
{{- if hasKey (include "kleefleet.secrets" $ | fromYaml) "mailUrl" }}{{ $egress = concat $egress (($.Values.mail).egress | default list) }}{{ end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "kleefleet.metadata" (list $ $role) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "kleefleet.selector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- toYaml $ingress | nindent 4 }}
  egress:
    {{- toYaml $egress | nindent 4 }}
{{- end }}
{{- end }}
