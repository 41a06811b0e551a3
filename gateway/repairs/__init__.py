"""Running a runbook: `runner` probes and fixes, and the rest decide whether it may and whether it worked."""
