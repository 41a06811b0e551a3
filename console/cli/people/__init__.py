"""Commands about operators, and the lasting records of what they decided."""
