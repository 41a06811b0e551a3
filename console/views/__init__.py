"""What the pages read: the inbox, the index of cases, and the runbooks with their figures."""
