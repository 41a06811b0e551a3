"""The pages behind mailed links, for approvers. They need no login, keep no state, and can be served alone."""
