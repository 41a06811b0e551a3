"""Getting work in and keeping it moving."""
