"""Tools of MCP servers. A `manifest` names one tool of one of the `servers`, whose `definition` a person has reviewed.

Only `session` imports the SDK, and nothing imports `session` until a server is needed.
"""
