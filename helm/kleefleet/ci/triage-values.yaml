# A live fleet that only triages and routes: no gateway, an external Redis, and workers scaled on CPU.
desk:
  url: https://mesa.example.org
shadow: false
fallbackGroup: 1
secrets:
  deskToken: {existingSecret: kleefleet}
  redisUrl: {existingSecret: kleefleet}
project:
  files:
    kleefleet.toml: |
      poll_seconds = 15

      [scope]
      types = ["Incidente"]
worker:
  autoscaling: {kind: hpa}
gateway: {enabled: false}
redis: {enabled: false}
