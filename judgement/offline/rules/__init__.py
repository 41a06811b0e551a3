"""The rules behind the offline engine.

`lexicon` turns words into terms, and `clauses` parses those. `symptoms` reads a runbook in the same terms. `matching`
then goes through a `parsed_case` for one runbook, and gives each clause one of the `roles` with the help of
`fault_reports`, `requests`, `context` and `unknown_words`. `statements` and `set_aside` weigh all the other text.
"""
