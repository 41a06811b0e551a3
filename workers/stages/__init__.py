"""The stages of a run, in order: claim, analyse, diagnose, execute, release, finalize."""
