"""What Redis holds about each case: the backlog, the runs in flight, how each was left, and finished runs."""
