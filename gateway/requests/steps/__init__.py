"""A request's steps, in order: `resolve`, `plan`, `examine`, `ask`, `carry_out`."""
