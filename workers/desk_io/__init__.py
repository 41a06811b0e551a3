"""A run's dealings with the desk: its lease, its writes, and its reads of a case that may have changed."""
