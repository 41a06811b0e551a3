"""The desk's closed cases: reading them, and keeping what is worth learning from."""
