"""The offline engine: `lexicon` names the words, `clauses` parses them, `roles` weighs them, `selection` decides."""
