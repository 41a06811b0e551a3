{{/* What Pod Security "restricted" asks of a pod, and where it may run. Takes a section. */}}
{{- define "kleefleet.podBasics" -}}
enableServiceLinks: false
automountServiceAccountToken: {{ not (empty .serviceAccountName) }}
terminationGracePeriodSeconds: {{ .terminationGracePeriodSeconds }}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  {{- with .user }}
  runAsUser: {{ int64 . }}
  runAsGroup: {{ int64 . }}
  fsGroup: {{ int64 . }}
  {{- end }}
  fsGroupChangePolicy: OnRootMismatch
{{- range $key, $value := pick . "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with $value }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "kleefleet.containerBasics" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources: {{ toJson .resources }}
{{- end }}

{{/* The variables of one kleefleet process. Takes (list $ ROLE). */}}
{{- define "kleefleet.env" -}}
{{- $ := first . }}
{{- $role := last . }}
{{- $name := include "kleefleet.name" $ }}
{{- $about := get (include "kleefleet.roles" $ | fromYaml) $role }}
{{- $secrets := include "kleefleet.secrets" $ | fromYaml }}
{{- $variables := dict "gatewayToken" "KLEEFLEET_GATEWAY_TOKEN" "operatorToken" "KLEEFLEET_OPERATOR_TOKEN" "wakeToken" "KLEEFLEET_CONSOLE_WAKE_TOKEN" "oidcClientSecret" "KLEEFLEET_OIDC_CLIENT_SECRET" "flowerPassword" "KLEEFLEET_FLOWER_PASSWORD" "redisPassword" "REDIS_PASSWORD" "redisUrl" "KLEEFLEET_REDIS_URL" "alertUrls" "KLEEFLEET_ALERT_URLS" "directoryPassword" "KLEEFLEET_DIRECTORY_PASSWORD" "mailUrl" "KLEEFLEET_MAIL_URL" "proxyUrl" "KLEEFLEET_NETWORK_PROXY" "sentinelPassword" "KLEEFLEET_REDIS_SENTINEL_PASSWORD" "modelKey" $.Values.secrets.modelKey.variable }}
{{- range $about.secrets }}
{{- if and (hasKey $secrets .) (hasKey $variables .) }}
- name: {{ get $variables . }}
  valueFrom:
    secretKeyRef: {{ get $secrets . | toJson }}
{{- end }}
{{- end }}
{{- $anyAddress := include "kleefleet.anyAddress" $ }}
{{- $env := dict "KLEEFLEET_METRICS_LISTEN" (printf "%s:9100" $anyAddress) "KLEEFLEET_STATE_DIR" "/state" }}
{{- $env = merge $env (include "kleefleet.networkEnv" . | fromYaml) }}
{{- with $about.port }}
{{- $_ := set $env (printf "KLEEFLEET_%s_LISTEN" (upper (replace "links" "console" $role))) (printf "%s:%v" $anyAddress .) }}
{{- end }}
{{- if has "deskToken" $about.secrets }}
{{- $_ := set $env "KLEEFLEET_DESK_URL" (required "desk.url is required: the desk's address, such as https://mesa.example.org" $.Values.desk.url) }}
{{- $_ := set $env "KLEEFLEET_DESK_TOKEN_FILE" "/secrets/desk/token" }}
{{- $_ := set $env "KLEEFLEET_SHADOW" $.Values.shadow }}
{{- if not (kindIs "invalid" $.Values.fallbackGroup) }}
{{- $_ := set $env "KLEEFLEET_FALLBACK_GROUP" $.Values.fallbackGroup }}
{{- end }}
{{- end }}
{{- if and (has "redis" $about.calls) $.Values.redis.enabled }}
{{- $_ := set $env "KLEEFLEET_REDIS_URL" (printf "redis://:$(REDIS_PASSWORD)@%s-redis:6379/0" $name) }}
{{- end }}
{{- if and (has "gateway" $about.calls) $.Values.gateway.enabled }}
{{- $_ := set $env "KLEEFLEET_GATEWAY_URL" (printf "http://%s-gateway:8081" $name) }}
{{- end }}
{{- if eq $role "links" }}
{{- $_ := set $env "KLEEFLEET_CONSOLE_LINKS_ONLY" true }}
{{- $_ := set $env "KLEEFLEET_DESK_URL" $.Values.desk.url }}
{{- end }}
{{- if eq $role "gateway" }}
{{- $_ := set $env "KLEEFLEET_SHADOW" $.Values.shadow }}
{{- with include "kleefleet.consoleUrl" $ }}{{ $_ := set $env "KLEEFLEET_CONSOLE_URL" . }}{{ end }}
{{- range $key, $value := omit ($.Values.directory | default dict) "egress" }}
{{- with $value }}{{ $_ := set $env (printf "KLEEFLEET_%s" (printf "directory_%s" (snakecase $key) | upper)) . }}{{ end }}
{{- end }}
{{- with ($.Values.mail).sender }}{{ $_ := set $env "KLEEFLEET_MAIL_SENDER" . }}{{ end }}
{{- if hasKey $secrets "directoryCa" }}{{ $_ := set $env "KLEEFLEET_DIRECTORY_CA_FILE" "/secrets/directory/ca.pem" }}{{ end }}
{{- end }}
{{- if and (has $role (list "console" "gateway")) ($.Values.oidc).issuer }}
{{- range $key, $value := omit $.Values.oidc "egress" }}
{{- with $value }}{{ $_ := set $env (printf "KLEEFLEET_%s" (printf "oidc_%s" (snakecase $key) | upper)) . }}{{ end }}
{{- end }}
{{- end }}
{{- if eq $role "worker" }}
{{- $_ := set $env "KLEEFLEET_WORKER_SLOTS" $.Values.worker.slots }}
{{- end }}
{{- range $variable, $value := mergeOverwrite $env (include "kleefleet.section" . | fromYaml).env }}
- name: {{ $variable | quote }}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- end }}

{{/* The pod of one kleefleet process. Takes (list $ ROLE). */}}
{{- define "kleefleet.pod" -}}
{{- $ := first . }}
{{- $role := last . }}
{{- $about := get (include "kleefleet.roles" $ | fromYaml) $role }}
{{- $section := include "kleefleet.section" . | fromYaml }}
{{- $image := $.Values.image }}
{{- $hasProject := ne $role "flower" }}
{{- $hasDesk := has "deskToken" $about.secrets }}
{{- $secrets := include "kleefleet.secrets" $ | fromYaml }}
{{- $hasCa := and (has "directoryCa" $about.secrets) (hasKey $secrets "directoryCa") }}
{{- $readAtStart := list }}
{{- range without $about.secrets "deskToken" }}{{ $readAtStart = append $readAtStart (get $.Values.secrets .) }}{{ end -}}
metadata:
  labels:
    {{- merge (include "kleefleet.labels" . | fromYaml) ($section.podLabels | default dict) | toYaml | nindent 4 }}
  annotations:
    checksum/secrets: {{ toJson $readAtStart | sha256sum | quote }}
    {{- if $hasProject }}
    {{- /* Running processes take up the other files, and keep the last good ones if an edit is broken. */}}
    {{- $filesReadAtStart := dict }}
    {{- range $path, $text := $.Values.project.files }}
    {{- if not (regexMatch "^((runbooks|tools|policies|scope)/|(toolclad|mcp-config)[.]toml$)" $path) }}{{ $_ := set $filesReadAtStart $path $text }}{{ end }}
    {{- end }}
    checksum/project: {{ toJson $filesReadAtStart | sha256sum | quote }}
    {{- end }}
    {{- with $section.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- include "kleefleet.podBasics" $section | nindent 2 }}
  {{- with $image.pullSecrets }}
  imagePullSecrets: {{ toJson . }}
  {{- end }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "kleefleet.selector" . | nindent 10 }}
  containers:
    - name: {{ $role }}
      image: "{{ $image.repository }}{{ if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default $.Chart.AppVersion }}{{ end }}"
      imagePullPolicy: {{ $image.pullPolicy }}
      args: [{{ replace "links" "console" $role }}]
      workingDir: /project
      {{- include "kleefleet.containerBasics" $section | nindent 6 }}
      # A mistake in the settings is the last line of the log, so `kubectl describe` shows it.
      terminationMessagePolicy: FallbackToLogsOnError
      env:
        {{- include "kleefleet.env" . | trim | nindent 8 }}
      {{- with $section.envFrom }}
      envFrom: {{ toJson . }}
      {{- end }}
      ports:
        - {name: metrics, containerPort: 9100}
        {{- with $about.port }}
        - {name: {{ $role }}, containerPort: {{ . }}}
        {{- end }}
      startupProbe:
        httpGet: {path: /livez, port: metrics}
        periodSeconds: 2
        failureThreshold: 150
      # /livez does not depend on Redis: a restart would not end its outage.
      livenessProbe:
        httpGet: {path: /livez, port: metrics}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: metrics}
        periodSeconds: 5
        timeoutSeconds: 5
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        - {name: state, mountPath: /state}
        {{- if $hasProject }}
        - {name: project, mountPath: /project, readOnly: true}
        {{- end }}
        {{- if $hasDesk }}
        - {name: desk-token, mountPath: /secrets/desk, readOnly: true}
        {{- end }}
        {{- if $hasCa }}
        - {name: directory-ca, mountPath: /secrets/directory, readOnly: true}
        {{- end }}
        {{- with include "kleefleet.networkMounts" $ | trim }}{{ nindent 8 . }}{{ end }}
        {{- range $section.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {sizeLimit: 512Mi}}
    {{- if ne $role "gateway" }}
    - {name: state, emptyDir: {sizeLimit: 1Gi}}
    {{- end }}
    {{- if $hasProject }}
    - name: project
      {{- if $.Values.project.volume }}
      {{- toYaml $.Values.project.volume | nindent 6 }}
      {{- else }}
      configMap:
        name: {{ include "kleefleet.name" $ }}-project
        {{- with $.Values.project.files }}
        items:
          {{- range $path, $text := . }}
          - {key: {{ include "kleefleet.fileKey" $path | quote }}, path: {{ toJson $path }}, mode: {{ ternary 0555 0444 (hasPrefix "#!" $text) }}}
          {{- end }}
        {{- end }}
      {{- end }}
    {{- end }}
    {{- if $hasDesk }}
    {{- $token := $secrets.deskToken }}
    - name: desk-token
      secret:
        secretName: {{ $token.name | quote }}
        items: [{key: {{ $token.key | quote }}, path: token, mode: 0440}]
    {{- end }}
    {{- if $hasCa }}
    - name: directory-ca
      secret:
        secretName: {{ $secrets.directoryCa.name | quote }}
        items: [{key: {{ $secrets.directoryCa.key | quote }}, path: ca.pem, mode: 0440}]
    {{- end }}
    {{- with include "kleefleet.networkVolumes" $ | trim }}{{ nindent 4 . }}{{ end }}
    {{- range $section.volumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
