"""Backing up the state folder while the fleet runs, and restoring it."""
