"""Running a runbook: `runner` takes a `job` through the `steps`, which act on the pure `decisions`.

The rest is what the gateway remembers: the `ledger`, `limits`, `trust`, `known_cases` and waiting `clearances`.
"""
