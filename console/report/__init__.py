"""The monthly report: what the fleet finished by itself, how fast, and at what cost."""
