"""A worker's part in incidents and holds."""
