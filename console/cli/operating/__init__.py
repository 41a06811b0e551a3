"""Commands that look at a running fleet and step in: cases, picks, holds and incidents."""
