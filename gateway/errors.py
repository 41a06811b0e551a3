"""What can go wrong with one request."""

from shared.errors import UnavailableError


class RequestRefusedError(Exception):
    """The request is refused, and nothing is recorded under its key."""

    def __init__(self, http: int, status: str, why: str) -> None:
        super().__init__(why)
        self.http, self.status = http, status


class InvalidCallError(ValueError):
    """A proposed tool call does not fit its manifest."""


class StorageDownError(UnavailableError):
    """The record cannot be kept, so nothing more may be done."""


class PausedError(UnavailableError):
    """The gateway is paused. This is not saved under the key, so the same request can go on after `resume`."""
