"""Working out who approves: the pure `rules`, the `lookup` of their facts, and the `panels` that are then asked."""
