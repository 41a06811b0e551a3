"""Tools: their manifests, their arguments, and running one call."""
