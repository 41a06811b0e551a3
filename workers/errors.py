"""What a stage raises when the ground has moved under its run. error_handling.py says what then happens."""


class PersonSteppedInError(Exception):
    """A person has taken the case, changed its state or written a note on it."""


class DeskRestoredError(Exception):
    """The desk was restored from a backup, and the case that this run was working is no longer on it."""


class CaseChangedError(Exception):
    """The case no longer says what it said when it was judged."""


class ProofAgedError(Exception):
    """The last probe is too old to resolve the case on, or to tell its requester that it works."""
