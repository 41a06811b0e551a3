"""The `kleefleet` command: a folder for each subject, and a file for each group of commands."""
