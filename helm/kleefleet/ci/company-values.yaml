# A fleet inside a company: its authority and proxy, IPv6, Redis behind Sentinel, and single sign-on.
desk:
  url: https://mesa.example.org
network:
  noProxy: [.example.org, "fd00::/8"]
  ipv6: true
redis:
  enabled: false
  sentinels: [sentinel-1.example.org, "[fd00::2]:26380"]
oidc:
  issuer: https://login.example.org/realms/staff
  clientId: kleefleet
  technicians: [Soporte, Mesa de ayuda]
  admins: ["CN=Sistemas,OU=Grupos,DC=example,DC=org"]
secrets:
  deskToken: {existingSecret: kleefleet-desk}
  redisUrl: {existingSecret: kleefleet-redis}
  sentinelPassword: {existingSecret: kleefleet-redis}
  networkCa: {existingSecret: company-ca, key: ca.crt}
  clientCertificate: {existingSecret: kleefleet-client, key: tls-combined.pem}
  proxyUrl: {existingSecret: kleefleet-proxy}
  oidcClientSecret: {existingSecret: kleefleet-sign-on}
console:
  allowFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress}
  ingress: {host: kleefleet.example.org, tlsSecret: console-tls}
