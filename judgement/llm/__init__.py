"""The model engine: `prompt` asks, `client` pays and copes with outages, `validation` checks the answer."""
