"""What more than one process needs."""
