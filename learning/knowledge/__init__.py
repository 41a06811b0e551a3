"""The articles in `knowledge/`: reading them, and searching them."""
