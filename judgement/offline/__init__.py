"""Reading a case with no model. Others use only `engine` and `intent`, so that `rules` can be replaced whole."""
