"""Agents: their `.symbi` source, their prompts, and the loop that runs them."""
