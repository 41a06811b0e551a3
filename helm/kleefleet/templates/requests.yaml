{{- /* Renders nothing. It refuses values with which a request could never be finished. */}}
{{- $secrets := include "kleefleet.secrets" . | fromYaml }}
{{- $links := (.Values.links).enabled }}
{{- if and (not .Values.gateway.enabled) (or (.Values.directory).url $secrets.mailUrl $links) }}
{{- fail "directory.url, secrets.mailUrl and links.enabled need gateway.enabled" }}
{{- else if and (.Values.directory).url (not $secrets.directoryPassword) }}
{{- fail "directory.url needs secrets.directoryPassword: set its existingSecret, or its value" }}
{{- else if and $secrets.mailUrl (not (or $links .Values.console.enabled)) }}
{{- fail "secrets.mailUrl needs links.enabled or console.enabled, or nothing would serve the mailed links" }}
{{- else if and $secrets.mailUrl (not (include "kleefleet.consoleUrl" .)) }}
{{- fail "secrets.mailUrl needs the address that mailed links start with: set console.url, or an Ingress host for links or the console" }}
{{- else if and (not $links) ((.Values.links).ingress).host }}
{{- fail "links.ingress needs links.enabled" }}
{{- end }}
