"""Pure functions from facts to a decision. No clock, Redis or network in here."""
