"""What may run: Cedar policies, an agent's own rules, approvals and the operator's controls."""
