"""A run's dealings with the gateway."""
