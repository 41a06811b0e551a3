"""Errors that cross packages."""


class FleetError(Exception):
    """The message is written for the operator, and is shown without a traceback."""


class SetupError(FleetError):
    """A setting or a project file is wrong. The message names the file, the key and the cause."""


class UnavailableError(FleetError):
    """Nothing is wrong with the request: it may succeed after `wait` seconds."""

    def __init__(self, why: str, wait: float = 2.0) -> None:
        super().__init__(why)
        self.wait = wait


class RunFailedError(FleetError):
    """This attempt at a case cannot go on. Release the case; after three such runs, escalate it."""


class RunBlockedError(FleetError):
    """The fleet cannot go on for now, through no fault of this case: release it, and count no failure."""
