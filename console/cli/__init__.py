"""The `kleefleet` command, a file for each group of commands."""
