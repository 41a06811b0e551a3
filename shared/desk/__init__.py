"""The client of the desk's agent API: `client` names the operations, `retry` repeats them, `transport` sends them."""
