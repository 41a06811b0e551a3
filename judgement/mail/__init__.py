"""What a case's text is made of: who wrote each part, and what a mail program added."""
