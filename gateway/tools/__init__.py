"""Tools: a `manifest` and its `arguments` make a `call`, which an `executor` runs to give `outputs`.

Each type of tool has a file (`command`, `http`, `directory`, `publish`) and a line in the `registry`.
"""
