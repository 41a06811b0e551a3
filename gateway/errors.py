"""What can go wrong with one request."""

from shared.errors import UnavailableError


class RequestRefusedError(Exception):
    """Refused before any claim was made."""

    def __init__(self, http: int, status: str, why: str) -> None:
        super().__init__(why)
        self.http, self.status = http, status


class InvalidCallError(ValueError):
    """A proposed tool call does not fit its manifest."""


class StorageDownError(UnavailableError):
    """The record cannot be kept, so nothing more may be done."""


class PausedError(UnavailableError):
    """Not saved under the key, so the same request can go on after `resume`."""
