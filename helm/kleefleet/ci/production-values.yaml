# A live fleet with every secret managed outside Helm, Prometheus, KEDA, a directory and three Ingresses.
image:
  repository: registry.example.org/kleefleet
  pullSecrets: [{name: registry}]
desk:
  url: https://mesa.example.org
shadow: false
fallbackGroup: 1
directory:
  url: ldaps://dc1.example.org ldaps://dc2.example.org
  user: kleefleet@example.org
  people: OU=Personas,DC=example,DC=org
  groups: OU=Grupos,DC=example,DC=org
  staffApprovers: CN=Personal,OU=Aprobadores,DC=example,DC=org
  egress:
    - {to: [{ipBlock: {cidr: 192.0.2.0/28}}], ports: [{port: 636}]}
mail:
  sender: mesa@example.org
secrets:
  deskToken: {existingSecret: kleefleet-desk}
  gatewayToken: {existingSecret: kleefleet}
  operatorToken: {existingSecret: kleefleet}
  flowerPassword: {existingSecret: kleefleet}
  redisPassword: {existingSecret: kleefleet}
  alertUrls: {existingSecret: kleefleet}
  modelKey: {existingSecret: anthropic, key: api-key}
  directoryPassword: {existingSecret: kleefleet-requests}
  directoryCa: {existingSecret: kleefleet-requests}
  mailUrl: {existingSecret: kleefleet-requests}
project:
  volume:
    persistentVolumeClaim: {claimName: kleefleet-project, readOnly: true}
common:
  env: {KLEEFLEET_KEEP_DAYS: 30}
  nodeSelector: {kubernetes.io/os: linux}
worker:
  autoscaling: {kind: keda, minReplicas: 2, prometheusUrl: "http://prometheus-operated.monitoring:9090"}
  egress:
    - ports: [{port: 443}]
scheduler:
  replicas: 2
gateway:
  # What kleefleet.toml refers to as env://NAME, and the secrets of tools.
  envFrom: [{secretRef: {name: kleefleet-gateway}}]
  serviceAccountName: kleefleet-repairs
  allowFrom: &ingress-controller
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress}
  ingress: {host: hooks.example.org, tlsSecret: hooks-tls}
console:
  allowFrom: *ingress-controller
  ingress: {host: kleefleet.example.org, tlsSecret: console-tls}
links:
  enabled: true
  allowFrom: *ingress-controller
  ingress:
    host: approve.example.org
    tlsSecret: links-tls
    annotations: {nginx.ingress.kubernetes.io/enable-access-log: "false"}
monitoring:
  serviceMonitor: true
  rules: true
  dashboard: true
  labels: {release: kube-prometheus-stack}
