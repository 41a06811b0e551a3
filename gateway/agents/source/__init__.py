"""Reading a `.symbi` file: the `parser` fills a `draft` from its policies, options and webhook blocks."""
