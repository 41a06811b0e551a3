"""Checks that no engine can overrule."""
