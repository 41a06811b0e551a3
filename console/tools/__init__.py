"""Bringing an MCP server's tools into a project: a `listing` of them, a `draft` manifest, and a later `review`."""
