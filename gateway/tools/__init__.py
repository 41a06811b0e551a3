"""Tools: a `manifest` and its `arguments` make a `call`, which an `executor` runs to give `outputs`.

Each type of tool has a file or a folder (`command`, `http`, `mcp`, `ansible`, `kubernetes`, `directory`, `publish`) and
a line in the `registry`.
"""
