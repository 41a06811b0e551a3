"""The webhook server, and the only place where a tool runs."""
