"""A repair's steps, in order: `probe`, `decide`, `clear`, `fix`, `prove`."""
