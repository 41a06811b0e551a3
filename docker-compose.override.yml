# The demo: a practice desk, directory and inbox, their sample project, public tokens and no model.
# Compose reads this file unless .env sets COMPOSE_FILE, as .env.example does.
name: kleefleet-demo

x-not-for-a-real-desk: ${KLEEFLEET_DESK_URL:+${COMPOSE_FILE:?a real desk needs COMPOSE_FILE=docker-compose.yml in .env}}

x-practice-desk: &practice-desk
  KLEEFLEET_DESK_URL: http://practice:8000
  KLEEFLEET_DESK_TOKEN: kma_practice_not-a-secret
  KLEEFLEET_SHADOW: "false"
  KLEEFLEET_FALLBACK_GROUP: "1"
  KLEEFLEET_ALERT_URLS: ""

services:
  practice:
    extends: {file: docker-compose.yml, service: project}
    # .env is written last, so it shows that the sample project is whole.
    command:
      - >-
        rm -f .env;
        exec tini -s -- kleefleet practice --requests --listen 0.0.0.0:8000 --host practice --project /project
    volumes: !override [sample:/project]
    tmpfs: [/tmp]
    network_mode: !reset null
    # The gateway shares this service's network, so its name and port are here. 8002 is the approvers' inbox.
    networks:
      default: {aliases: [gateway]}
    ports: ["127.0.0.1:8002:8002", "127.0.0.1:8081:8081"]
    healthcheck:
      test: [CMD, test, -f, .env]
      interval: 2s
      start_period: 60s

  project:
    volumes: [sample:/source:ro]
    depends_on:
      practice: {condition: service_healthy}

  learn:
    extends: {file: docker-compose.yml, service: scheduler}
    command: [learn]
    restart: "no"
    healthcheck: !override {disable: true}
    environment: *practice-desk
    volumes: &forgetful [{type: tmpfs, target: /state, tmpfs: {mode: 0o1777}}]

  # The practice desk starts afresh each time, so the fleet keeps nothing either.
  scheduler:
    environment: {<<: *practice-desk, KLEEFLEET_GATEWAY_TOKEN: demo-fleet-token}
    volumes: *forgetful
    depends_on:
      learn: {condition: service_completed_successfully}

  worker:
    environment: {<<: *practice-desk, KLEEFLEET_GATEWAY_TOKEN: demo-fleet-token, KLEEFLEET_MODEL_PROVIDER: offline}

  gateway:
    # The practice directory and mail server have no TLS, and the gateway allows that only on loopback.
    network_mode: service:practice
    networks: !reset null
    ports: !reset null
    environment:
      KLEEFLEET_GATEWAY_TOKEN: demo-fleet-token
      KLEEFLEET_OPERATOR_TOKEN: demo-operator-token
      KLEEFLEET_MODEL_PROVIDER: offline
      KLEEFLEET_ALERT_URLS: ""
      KLEEFLEET_SHADOW: "false"
      KLEEFLEET_DIRECTORY_URL: ldap://127.0.0.1:8003
      KLEEFLEET_DIRECTORY_USER: cn=kleefleet,ou=Elsewhere,dc=practice,dc=example
      KLEEFLEET_DIRECTORY_PASSWORD: practice-not-a-secret
      KLEEFLEET_DIRECTORY_CA_FILE: ""
      KLEEFLEET_DIRECTORY_PEOPLE: ou=People,dc=practice,dc=example
      KLEEFLEET_DIRECTORY_GROUPS: ou=Access,dc=practice,dc=example
      KLEEFLEET_DIRECTORY_STAFF_APPROVERS: cn=Staff approvers,ou=Elsewhere,dc=practice,dc=example
      KLEEFLEET_DIRECTORY_PROTECTED_GROUPS: cn=Administrators,ou=Elsewhere,dc=practice,dc=example
      KLEEFLEET_MAIL_URL: smtp://127.0.0.1:8004
      KLEEFLEET_MAIL_PASSWORD: ""
      KLEEFLEET_MAIL_SENDER: Mesa de ayuda <mesa@example.org>
      KLEEFLEET_CONSOLE_URL: http://127.0.0.1:8080
    volumes: *forgetful

  console:
    environment: {<<: *practice-desk, KLEEFLEET_OPERATOR_TOKEN: demo-operator-token}

  flower:
    environment: {KLEEFLEET_FLOWER_PASSWORD: demo-operator-token}

  redis:
    volumes: [{type: tmpfs, target: /data, tmpfs: {mode: 0o1777}}]

volumes:
  sample:
