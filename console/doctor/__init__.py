"""`kleefleet doctor`: would the fleet work here, and if not, what is the remedy?"""
