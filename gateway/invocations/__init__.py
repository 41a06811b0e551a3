"""One request's work, done at most once: `lifecycle` starts and settles an `invocation`, and gives `results`."""
