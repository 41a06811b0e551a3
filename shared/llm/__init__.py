"""One way to call a language model, whoever provides it."""
