"""The one process that runs anything: runbooks for the fleet, and agents for other systems' webhooks.

A request comes in through `http`, and becomes one of the `invocations`. Its work is done by `agents`, `repairs` or
`checks`. Each call that they propose goes through the `gate`, which asks `policy`, writes to the journal in `storage`,
and only then runs one of the `tools`. Imports run in that order too, and `services` wires the parts together.
"""
