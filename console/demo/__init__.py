"""`kleefleet demo` and `kleefleet practice`."""
