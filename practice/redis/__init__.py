"""Redis for practice: one in memory, and a primary with a replica that can fail over."""
