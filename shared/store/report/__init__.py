"""What the monthly report is made from. Unlike runs and cards, it outlives `keep_days`."""
