"""What Redis holds about the desk: its answers that are shared, and what reading it has shown."""
