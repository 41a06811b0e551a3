"""The operations of the practice desk, the spellings of their answers, and the faults that a call can meet."""
