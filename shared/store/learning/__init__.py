"""What Redis holds for learning: the closed cases read so far."""
