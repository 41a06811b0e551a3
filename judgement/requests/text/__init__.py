"""A text as tagged tokens, clauses, named groups, dates and a form's fields, before anything is made of them."""
