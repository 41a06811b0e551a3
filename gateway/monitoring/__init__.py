"""Repairs that a monitor's alerts ask for. No model reads them: an operator's route turns labels into parameters."""
