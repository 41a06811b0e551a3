"""What the drill does to cases, and how it judges the result from the records of the desk and the services."""
