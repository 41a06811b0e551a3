"""What other systems send: the `handler` takes it through `intake` and `routing`, to an agent or a repair."""
