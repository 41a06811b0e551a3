"""What the command line and the web console both do to a running fleet, and show of it."""
