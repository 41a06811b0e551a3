# Build the image from the repository's Dockerfile, and push it where the cluster can pull it.
image:
  repository: kleefleet
  # The chart's appVersion if empty. A digest wins over a tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

desk:
  # Required, such as https://mesa.example.org
  url: ""

# In shadow mode the fleet reads and judges, but writes and repairs nothing. This wins over kleefleet.toml.
shadow: true
# The Id of the group that gets a case when no other is known. A live fleet needs it, here or in kleefleet.toml.
fallbackGroup: null

# For service requests. The gateway alone gets these two sections, with secrets.directoryPassword, directoryCa and mailUrl.
directory:
  # Such as ldaps://dc1.example.org ldaps://dc2.example.org
  url: ""
  user: ""
  # Distinguished names: the units that the fleet may change, and the group that approves joiners and leavers.
  people: ""
  groups: ""
  staffApprovers: ""
  # NetworkPolicy rules that are added to the gateway's `egress` when `url` is set. Add `to` to name the servers.
  egress: [{ports: [{port: 389}, {port: 636}]}]

mail:
  # The address that approvers' mail comes from.
  sender: ""
  # As above, when secrets.mailUrl is set.
  egress: [{ports: [{port: 25}, {port: 465}, {port: 587}]}]

# Single sign-on. The console and the gateway get this section, and the console alone gets secrets.oidcClientSecret.
oidc:
  # The provider, such as https://login.example.org/realms/staff. Both pods must be able to reach it.
  issuer: ""
  clientId: ""
  # If empty: "openid profile email", the claim `email`, and the claim `groups`.
  scopes: ""
  nameClaim: ""
  groupsClaim: ""
  # The groups whose members have each role.
  viewers: []
  technicians: []
  approvers: []
  admins: []
  # NetworkPolicy rules that are added to the `egress` of both when `issuer` is set.
  egress: [{ports: [{port: 443}]}]

# With secrets.networkCa, clientCertificate and proxyUrl: see docs/network.md.
network:
  # Hosts, domains and address ranges that are reached without the proxy.
  noProxy: []
  # Listen on IPv6 as well as IPv4. An IPv6-only cluster needs it.
  ipv6: false

project:
  # Each file of the project folder by its path, 1 MiB in all. helm/project_values.py writes this from a folder.
  # A file that starts with #! is executable.
  files: {}
  # Or a volume source that holds the folder, such as {persistentVolumeClaim: {claimName: project}}. No .env in it.
  volume: {}

# Each secret comes from `key` of `existingSecret`, or else from `value`, which Helm keeps in the release.
secrets:
  # Required. It is mounted as a file, so a new token is picked up with no restart.
  deskToken: {existingSecret: "", key: desk-token, value: ""}
  # These four are generated unless given, and kept across upgrades. `helm template` and Argo CD cannot keep them.
  gatewayToken: {existingSecret: "", key: gateway-token, value: ""}
  operatorToken: {existingSecret: "", key: operator-token, value: ""}
  flowerPassword: {existingSecret: "", key: flower-password, value: ""}
  # Of the bundled Redis. It becomes part of a URL, so use letters, digits, - and _ alone.
  redisPassword: {existingSecret: "", key: redis-password, value: ""}
  # Of an external Redis, required when redis.enabled is false: rediss://:PASSWORD@HOST:6379/0
  # Its certificate and host name are checked. For a private CA, set networkCa.
  redisUrl: {existingSecret: "", key: redis-url, value: ""}
  # Of redis.sentinels, if they have one.
  sentinelPassword: {existingSecret: "", key: sentinel-password, value: ""}
  # Your own certificate authorities, and a client certificate with its key in the same PEM. Every process gets both.
  networkCa: {existingSecret: "", key: network-ca, value: ""}
  clientCertificate: {existingSecret: "", key: client-certificate, value: ""}
  # The HTTP proxy, with its login if it has one: http://USER:PASSWORD@HOST:3128
  proxyUrl: {existingSecret: "", key: proxy-url, value: ""}
  # With no key, the offline engine judges. `variable` may name any provider's key: see docs/models.md.
  modelKey: {existingSecret: "", key: model-key, value: "", variable: ANTHROPIC_API_KEY}
  # For a desk or a script that wakes cases through the console's API. It can do nothing else.
  wakeToken: {existingSecret: "", key: wake-token, value: ""}
  # The console's secret at the sign-on provider.
  oidcClientSecret: {existingSecret: "", key: oidc-client-secret, value: ""}
  # Apprise URLs, separated by spaces.
  alertUrls: {existingSecret: "", key: alert-urls, value: ""}
  # The password of directory.user, and the certificate (PEM) of the directory's authority if that is a private one.
  directoryPassword: {existingSecret: "", key: directory-password, value: ""}
  directoryCa: {existingSecret: "", key: directory-ca, value: ""}
  # The mail server, with its login: smtps://USER:PASSWORD@HOST
  mailUrl: {existingSecret: "", key: mail-url, value: ""}

# What every process has, unless its own section sets the same key. `env`, `envFrom`, `volumes` and `volumeMounts`
# are added to a section's own.
common:
  # Variables by name, such as {KLEEFLEET_LOG_LEVEL: debug}.
  env: {}
  envFrom: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # Pods get no Kubernetes token unless an account is named, as a gateway whose tools call kubectl needs.
  serviceAccountName: ""
  # Workers and schedulers leave within 20 s, and the gateway drains for 25 s.
  terminationGracePeriodSeconds: 35
  # null leaves the ids to the platform, Redis's too, as OpenShift wants.
  user: 10001
  # NetworkPolicy egress rules, beside DNS, the bundled Redis and the gateway. The default allows everything.
  egress: [{}]

worker:
  replicas: 2
  # Cases that one worker holds in flight.
  slots: 32
  resources:
    requests: {cpu: 200m, memory: 384Mi}
    limits: {memory: 1Gi}
  autoscaling:
    # none, hpa (on CPU) or keda (on queued plus in-flight cases, which it reads from Prometheus).
    kind: none
    minReplicas: 1
    # The credential's rate limit caps the fleet, so more workers than this seldom help.
    maxReplicas: 4
    cpuPercent: 70
    # For keda, such as http://prometheus-operated.monitoring:9090
    prometheusUrl: ""

scheduler:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    # Retraining on 50,000 closed cases takes up to 1 GiB for a minute or two.
    limits: {memory: 1536Mi}

# Always one pod. A fleet with no runbooks and no agents can do without it.
gateway:
  enabled: true
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    # Its tools count too.
    limits: {memory: 1536Mi}
  storage: {size: 5Gi, className: ""}
  # NetworkPolicy peers that may call it, beside the fleet: an ingress controller, or Alertmanager.
  allowFrom: []
  # Only `path` is published, so the fleet's and the operator's API stay inside the cluster.
  ingress: {host: "", path: /webhook, className: "", tlsSecret: "", annotations: {}}

console:
  enabled: true
  replicas: 1
  # The address that mailed links start with. If empty: https:// and the Ingress host of `links` if enabled, or else this one's.
  url: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  # NetworkPolicy peers that may reach it. `kubectl port-forward` needs none.
  allowFrom: []
  ingress: {host: "", path: /, className: "", tlsSecret: "", annotations: {}}

# The approvers' pages without the rest of the console, in pods that hold no token. Publish these, and keep the console in.
links:
  enabled: false
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  allowFrom: []
  # A link is a credential, so use `annotations` to turn off the ingress controller's access log.
  ingress: {host: "", path: /link, className: "", tlsSecret: "", annotations: {}}

flower:
  enabled: true
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 384Mi}
  allowFrom: []

# One persistent Redis. Turn it off to use secrets.redisUrl, which needs `appendonly yes` and `noeviction`.
redis:
  enabled: true
  # For an external Redis behind Sentinel, as host:port. The host in secrets.redisUrl is then the primary's name.
  sentinels: []
  image: redis:7.2.11-bookworm
  user: 999
  # Under half of the memory limit, since rewriting the append-only file forks.
  maxMemory: 450mb
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 1Gi}
  storage: {size: 2Gi, className: ""}

networkPolicy:
  enabled: true
  # Who may read /metrics, which holds no case text.
  metricsFrom: [{namespaceSelector: {}}]
  # Where the cluster's DNS pods listen. On OpenShift that is 5353.
  dnsPorts: [53]

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  rules: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # For the Operator's selectors, such as {release: kube-prometheus-stack}.
  labels: {}
