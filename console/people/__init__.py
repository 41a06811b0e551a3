"""People who operate the fleet: who each is, their sign-on, and the log of what they decided."""
