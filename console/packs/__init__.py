"""Packs: ready-made runbooks and tools, each a folder here, that `kleefleet pack add` copies into a project."""
