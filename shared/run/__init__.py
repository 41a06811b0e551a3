"""One attempt at one case, and what the fleet remembers of a case between attempts."""
