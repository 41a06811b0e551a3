"""Scoring the fleet on a desk's own history: `learn`, `replay`, `report` and `runbook test`."""
