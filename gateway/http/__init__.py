"""From the socket to an invocation: `app` hands a request to `webhooks` or to the `api`."""
