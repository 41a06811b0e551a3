"""Service requests to practise on: a company for the directory, its staff's cases, and how each must end."""
