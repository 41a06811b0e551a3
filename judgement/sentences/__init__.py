"""What each clause of a text is doing, by a small classifier. It knows no runbook, and a language is one data file."""
