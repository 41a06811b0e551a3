{{- if .Values.redis.enabled }}
{{- $section := include "kleefleet.section" (list . "redis") | fromYaml }}
{{- if not .Values.common.user }}{{ $_ := unset $section "user" }}{{ end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "kleefleet.metadata" (list . "redis") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "kleefleet.name" . }}-redis
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "kleefleet.selector" (list . "redis") | nindent 6 }}
  template:
    metadata:
      # No version among them, so that upgrading the fleet does not restart Redis.
      labels:
        {{- merge (include "kleefleet.selector" (list . "redis") | fromYaml) ($section.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        checksum/secrets: {{ toJson .Values.secrets.redisPassword | sha256sum | quote }}
        {{- with $section.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "kleefleet.podBasics" $section | nindent 6 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      containers:
        - name: redis
          image: {{ .Values.redis.image | quote }}
          command: [redis-server]
          args:
            [--bind, 0.0.0.0, {{ if (.Values.network).ipv6 }}"::", {{ end }}--dir, /data, --appendonly, "yes", --save, "", --requirepass, $(REDISCLI_AUTH),
             --maxmemory, {{ .Values.redis.maxMemory | quote }}, --maxmemory-policy, noeviction]
          {{- include "kleefleet.containerBasics" $section | nindent 10 }}
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {{ (include "kleefleet.secrets" . | fromYaml).redisPassword | toJson }}
          ports:
            - {name: redis, containerPort: 6379}
          livenessProbe:
            tcpSocket: {port: redis}
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [sh, -c, redis-cli -h 127.0.0.1 ping | grep -q PONG]
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            - {name: state, mountPath: /data}
  volumeClaimTemplates:
    {{- include "kleefleet.claim" .Values.redis.storage | nindent 4 }}
{{- end }}
