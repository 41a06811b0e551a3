"""Commands that set a project up, check it and teach it."""
