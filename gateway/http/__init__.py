"""From the socket to an invocation: `app` routes, `auth` and `requests` admit, `responses` answer."""
