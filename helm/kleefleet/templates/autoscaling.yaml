{{- $worker := printf "%s-worker" (include "kleefleet.name" .) }}
{{- with .Values.worker.autoscaling }}
{{- if and (ne .kind "none") (gt (int .minReplicas) (int .maxReplicas)) }}
{{- fail "worker.autoscaling.minReplicas is above maxReplicas" }}
{{- end }}
{{- if eq .kind "hpa" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "kleefleet.metadata" (list $ "worker") | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $worker }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .cpuPercent }}}
{{- else if eq .kind "keda" }}
{{- $fleet := printf "{fleet=%q}" (include "kleefleet.fleet" $) }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "kleefleet.metadata" (list $ "worker") | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $worker }}}
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "worker.autoscaling.prometheusUrl is required for keda" .prometheusUrl | quote }}
        # In-flight cases count too: on the queue alone, busy workers would be taken away as it empties.
        query: {{ printf "max(kleefleet_cases_queued%s) + max(kleefleet_cases_in_flight%s)" $fleet $fleet | quote }}
        threshold: {{ $.Values.worker.slots | quote }}
        # Missing figures are an error, not an empty desk.
        ignoreNullValues: "false"
{{- end }}
{{- end }}
