{{- if .Values.gateway.enabled }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "kleefleet.metadata" (list . "gateway") | nindent 2 }}
spec:
  # One gateway owns the claims, approvals and journals on its volume.
  replicas: 1
  serviceName: {{ include "kleefleet.name" . }}-gateway
  # Otherwise a pod that never became ready would hold up the upgrade that mends it.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "kleefleet.selector" (list . "gateway") | nindent 6 }}
  template:
    {{- include "kleefleet.pod" (list . "gateway") | nindent 4 }}
  volumeClaimTemplates:
    {{- include "kleefleet.claim" .Values.gateway.storage | nindent 4 }}
{{- end }}
