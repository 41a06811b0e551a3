"""The model engine: `prompt` asks, `calls` pays and copes with outages, `validation` believes nothing unchecked."""
