"""Choosing a group for a case, and training the model that does."""
