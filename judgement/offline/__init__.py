"""Reading a case with no model: runbooks are ranked, and the best is weighed against every clause."""
