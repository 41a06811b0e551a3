"""What Redis holds about the fleet as a whole."""
