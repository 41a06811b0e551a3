"""The text of a document's bytes, within limits: PDF, Word, HTML and plain text."""
