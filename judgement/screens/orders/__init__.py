"""Tells an order aimed at the agent from what people ordinarily write to a help desk."""
