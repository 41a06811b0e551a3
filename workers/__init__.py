"""Working one case."""
