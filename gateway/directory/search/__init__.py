"""From people's words to exactly one entry. `people` and `groups` decide, `index` remembers, and `finder` reads."""
