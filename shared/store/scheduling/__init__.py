"""What schedulers share, so that any of them can carry on where another stopped."""
