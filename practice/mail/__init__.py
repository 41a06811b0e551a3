"""A practice mail server that delivers nothing, and a web inbox in which to read what it took."""
