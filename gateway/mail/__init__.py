"""Sending mail: the SMTP conversation, a durable outbox, and the loop that empties it."""
