"""What can go wrong with one request."""

from shared.errors import TryLaterError


class FixRequestError(Exception):
    """Refused before any claim was made."""

    def __init__(self, http: int, status: str, why: str) -> None:
        super().__init__(why)
        self.http, self.status = http, status


class FixCallError(ValueError):
    """A proposed tool call does not fit its manifest."""


class StorageDownError(TryLaterError):
    """The record cannot be kept, so nothing more may be done."""


class PausedError(TryLaterError):
    """Not saved under the key, so the same request can go on after `resume`."""
