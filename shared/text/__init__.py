"""People's text: decoded, made plain, and free of secrets."""
