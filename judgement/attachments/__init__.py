"""Attached files: their text, and what it may and may not do to a verdict."""
