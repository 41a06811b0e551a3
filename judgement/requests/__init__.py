"""Reading service requests with no model: which runbook a case asks for, for whom, and when."""
