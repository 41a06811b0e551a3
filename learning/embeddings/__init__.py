"""Sentence embeddings, which let a text match another that shares its meaning and none of its words."""
