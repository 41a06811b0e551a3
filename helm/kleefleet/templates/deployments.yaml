{{- range $role, $_ := omit (include "kleefleet.roles" . | fromYaml) "gateway" "redis" }}
{{- $section := get $.Values $role }}
{{- $scaled := and (eq $role "worker") (ne $.Values.worker.autoscaling.kind "none") }}
{{- $replicas := ternary $section.replicas 1 (hasKey $section "replicas") | int }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kleefleet.metadata" (list $ $role) | nindent 2 }}
spec:
  {{- if not $scaled }}
  replicas: {{ $replicas }}
  {{- end }}
  # A new pod must be ready before an old one leaves, so a project that does not load stops the rollout.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "kleefleet.selector" (list $ $role) | nindent 6 }}
  template:
    {{- include "kleefleet.pod" (list $ $role) | nindent 4 }}
{{- /* For a single pod, a budget would either allow everything or block every drain. */}}
{{- if or $scaled (gt $replicas 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kleefleet.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kleefleet.selector" (list $ $role) | nindent 6 }}
{{- end }}
{{- end }}
