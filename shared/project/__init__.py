"""The files that an operator writes in the project folder."""
