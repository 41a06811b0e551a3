# The demo: a practice desk, its sample project, public tokens and no model.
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
      - rm -f .env; exec tini -s -- kleefleet practice --listen 0.0.0.0:8000 --host practice --project /project
    volumes: !override [sample:/project]
    tmpfs: [/tmp]
    network_mode: !reset null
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
    environment:
      KLEEFLEET_GATEWAY_TOKEN: demo-fleet-token
      KLEEFLEET_OPERATOR_TOKEN: demo-operator-token
      KLEEFLEET_MODEL_PROVIDER: offline
      KLEEFLEET_ALERT_URLS: ""
      KLEEFLEET_SHADOW: "false"
      KLEEFLEET_DIRECTORY_URL: ""
      KLEEFLEET_DIRECTORY_PASSWORD: ""
      KLEEFLEET_MAIL_URL: ""
    volumes: *forgetful

  console:
    environment: {<<: *practice-desk, KLEEFLEET_OPERATOR_TOKEN: demo-operator-token}

  flower:
    environment: {KLEEFLEET_FLOWER_PASSWORD: demo-operator-token}

  redis:
    volumes: [{type: tmpfs, target: /data, tmpfs: {mode: 0o1777}}]

volumes:
  sample:
