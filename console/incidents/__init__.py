"""What operators do with holds and incidents, from the command line and the web console alike."""
