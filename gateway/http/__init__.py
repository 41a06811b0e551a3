"""From the socket to an invocation: `app` hands a request to `webhooks`, `fleet_api` or `control_api`."""
