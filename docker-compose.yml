# The fleet on one Docker host. With no .env, docker-compose.override.yml adds a practice desk and makes it the demo.
# For a real desk, copy .env.example to .env. Each service is given only the secrets that it needs.
name: kleefleet

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-process: &process
  <<: *confined
  build: .
  restart: unless-stopped
  stop_grace_period: 35s
  tmpfs: [/tmp]
  volumes: [project:/project:ro]
  networks: [default, broker]
  depends_on:
    project: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -Ic
      - import http.client as h; c = h.HTTPConnection("127.0.0.1", 9100); c.request("GET", "/readyz"); assert c.getresponse().status == 200
    interval: 10s
    timeout: 5s
    start_period: 60s

x-desk: &desk
  KLEEFLEET_DESK_URL: ${KLEEFLEET_DESK_URL:-}
  KLEEFLEET_DESK_TOKEN: ${KLEEFLEET_DESK_TOKEN:-}
  KLEEFLEET_SHADOW: ${KLEEFLEET_SHADOW:-true}
  KLEEFLEET_FALLBACK_GROUP: ${KLEEFLEET_FALLBACK_GROUP:-}
  KLEEFLEET_ALERT_URLS: ${KLEEFLEET_ALERT_URLS:-}
  KLEEFLEET_REDIS_URL: redis://redis:6379/0
  KLEEFLEET_GATEWAY_URL: http://gateway:8081

x-model: &model
  ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
  OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}
  OPENAI_API_KEY: ${OPENAI_API_KEY:-}
  LOCAL_API_KEY: ${LOCAL_API_KEY:-}
  ANTHROPIC_FOUNDRY_API_KEY: ${ANTHROPIC_FOUNDRY_API_KEY:-}
  AWS_BEARER_TOKEN_BEDROCK: ${AWS_BEARER_TOKEN_BEDROCK:-}
  KLEEFLEET_MODEL_PROVIDER: ${KLEEFLEET_MODEL_PROVIDER:-}
  KLEEFLEET_MODEL_WORKSPACE: ${KLEEFLEET_MODEL_WORKSPACE:-}

x-network: &network
  KLEEFLEET_NETWORK_CA_FILE: ${NETWORK_CA_FILE:+/secrets/network-ca.pem}
  KLEEFLEET_NETWORK_CERT_FILE: ${NETWORK_CERT_FILE:+/secrets/client.pem}
  KLEEFLEET_NETWORK_PROXY: ${KLEEFLEET_NETWORK_PROXY:-}
  KLEEFLEET_NETWORK_NO_PROXY: ${KLEEFLEET_NETWORK_NO_PROXY:-}

x-network-files:
  - &authorities {type: bind, source: "${NETWORK_CA_FILE:-/dev/null}", target: /secrets/network-ca.pem, read_only: true}
  - &certificate {type: bind, source: "${NETWORK_CERT_FILE:-/dev/null}", target: /secrets/client.pem, read_only: true}

x-sign-on: &sign-on
  KLEEFLEET_OIDC_ISSUER: ${KLEEFLEET_OIDC_ISSUER:-}
  KLEEFLEET_OIDC_CLIENT_ID: ${KLEEFLEET_OIDC_CLIENT_ID:-}
  KLEEFLEET_OIDC_SCOPES: ${KLEEFLEET_OIDC_SCOPES:-}
  KLEEFLEET_OIDC_NAME_CLAIM: ${KLEEFLEET_OIDC_NAME_CLAIM:-}
  KLEEFLEET_OIDC_GROUPS_CLAIM: ${KLEEFLEET_OIDC_GROUPS_CLAIM:-}
  KLEEFLEET_OIDC_VIEWERS: ${KLEEFLEET_OIDC_VIEWERS:-}
  KLEEFLEET_OIDC_TECHNICIANS: ${KLEEFLEET_OIDC_TECHNICIANS:-}
  KLEEFLEET_OIDC_APPROVERS: ${KLEEFLEET_OIDC_APPROVERS:-}
  KLEEFLEET_OIDC_ADMINS: ${KLEEFLEET_OIDC_ADMINS:-}

services:
  worker:
    <<: *process
    command: [worker]
    environment:
      <<: [*desk, *model, *network]
      KLEEFLEET_GATEWAY_TOKEN: ${KLEEFLEET_GATEWAY_TOKEN:-}
    volumes: [project:/project:ro, *authorities, *certificate]

  scheduler:
    <<: *process
    command: [scheduler]
    environment:
      <<: [*desk, *network]
      KLEEFLEET_GATEWAY_TOKEN: ${KLEEFLEET_GATEWAY_TOKEN:-}
    volumes: [project:/project:ro, learning:/state, *authorities, *certificate]

  gateway:
    <<: *process
    command: [gateway]
    environment:
      <<: [*model, *sign-on, *network]
      KLEEFLEET_GATEWAY_TOKEN: ${KLEEFLEET_GATEWAY_TOKEN:-}
      KLEEFLEET_OPERATOR_TOKEN: ${KLEEFLEET_OPERATOR_TOKEN:-}
      KLEEFLEET_ALERT_URLS: ${KLEEFLEET_ALERT_URLS:-}
      KLEEFLEET_SHADOW: ${KLEEFLEET_SHADOW:-true}
      KLEEFLEET_DIRECTORY_URL: ${KLEEFLEET_DIRECTORY_URL:-}
      KLEEFLEET_DIRECTORY_USER: ${KLEEFLEET_DIRECTORY_USER:-}
      KLEEFLEET_DIRECTORY_PASSWORD: ${KLEEFLEET_DIRECTORY_PASSWORD:-}
      KLEEFLEET_DIRECTORY_CA_FILE: ${DIRECTORY_CA_FILE:+/secrets/directory-ca.pem}
      KLEEFLEET_DIRECTORY_PEOPLE: ${KLEEFLEET_DIRECTORY_PEOPLE:-}
      KLEEFLEET_DIRECTORY_GROUPS: ${KLEEFLEET_DIRECTORY_GROUPS:-}
      KLEEFLEET_DIRECTORY_STAFF_APPROVERS: ${KLEEFLEET_DIRECTORY_STAFF_APPROVERS:-}
      KLEEFLEET_MAIL_URL: ${KLEEFLEET_MAIL_URL:-}
      KLEEFLEET_MAIL_PASSWORD: ${KLEEFLEET_MAIL_PASSWORD:-}
      KLEEFLEET_MAIL_SENDER: ${KLEEFLEET_MAIL_SENDER:-}
      KLEEFLEET_CONSOLE_URL: ${KLEEFLEET_CONSOLE_URL:-http://127.0.0.1:8080}
    # The secrets of webhook callers and of tools, if there are any.
    env_file: [{path: .env.gateway, required: false}]
    volumes:
      - project:/project:ro
      - gateway:/state
      - *authorities
      - *certificate
      - {type: bind, source: "${DIRECTORY_CA_FILE:-/dev/null}", target: /secrets/directory-ca.pem, read_only: true}
    networks: [default]
    depends_on:
      project: {condition: service_completed_successfully}
    ports: ["127.0.0.1:8081:8081"]

  console:
    <<: *process
    command: [console]
    environment:
      <<: [*desk, *sign-on, *network]
      KLEEFLEET_OIDC_CLIENT_SECRET: ${KLEEFLEET_OIDC_CLIENT_SECRET:-}
      KLEEFLEET_OPERATOR_TOKEN: ${KLEEFLEET_OPERATOR_TOKEN:-}
      KLEEFLEET_CONSOLE_WAKE_TOKEN: ${KLEEFLEET_CONSOLE_WAKE_TOKEN:-}
    volumes: [project:/project:ro, *authorities, *certificate]
    ports: ["127.0.0.1:8080:8080"]

  # The approvers' pages without the rest of the console. It holds no token. COMPOSE_PROFILES=links starts it.
  links:
    <<: *process
    profiles: [links]
    command: [console]
    environment:
      KLEEFLEET_CONSOLE_LINKS_ONLY: "true"
      KLEEFLEET_DESK_URL: ${KLEEFLEET_DESK_URL:-}
      KLEEFLEET_REDIS_URL: redis://redis:6379/0
      KLEEFLEET_GATEWAY_URL: http://gateway:8081
    ports: ["127.0.0.1:8082:8080"]

  flower:
    <<: *process
    command: [flower]
    environment:
      KLEEFLEET_REDIS_URL: redis://redis:6379/0
      KLEEFLEET_FLOWER_PASSWORD: ${KLEEFLEET_FLOWER_PASSWORD:-${KLEEFLEET_OPERATOR_TOKEN:-}}
    volumes: []
    ports: ["127.0.0.1:5555:5555"]

  # It is on an internal network alone, which the gateway is not on.
  redis:
    <<: *confined
    image: redis:7.2.11-bookworm
    restart: unless-stopped
    user: "999:999"
    command: [redis-server, --bind, 0.0.0.0, --protected-mode, "no", --dir, /data, --appendonly, "yes", --save, "",
      --maxmemory-policy, noeviction]
    volumes: [redis:/data]
    networks: [broker]
    healthcheck:
      test: [CMD-SHELL, redis-cli -h 127.0.0.1 ping | grep -q PONG]
      interval: 2s
      start_period: 60s

  # Copies the project without its hidden files, because its .env would hand every token to every service.
  project:
    <<: *confined
    build: .
    entrypoint: [bash, -euo, pipefail, -c]
    command: ["find /project -mindepth 1 -delete; tar -C /source --exclude='.[!/]*' -c . | tar -C /project -x"]
    volumes: ["${PROJECT_DIR:-no-project}:/source:ro", project:/project]
    network_mode: none

networks:
  broker: {internal: true}

volumes:
  gateway:
  learning:
  no-project:
  project:
  redis:
