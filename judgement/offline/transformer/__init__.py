"""The transformer that reads a case beside each runbook, and what it is given to read."""
