"""Whom a request is for. The writer is meant only where nothing points to anybody else."""
