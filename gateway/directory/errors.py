"""What can go wrong with the directory."""

from shared.errors import FleetError, UnavailableError


class DirectoryDownError(UnavailableError):
    """No server can be used for now, and nothing was changed."""


class AnswerLostError(FleetError):
    """A write was sent and no answer came, so only a probe can tell whether it was made."""


class DirectoryRefusedError(FleetError):
    """A guard or the server said no. Asking again will not help."""


class ServerFailedError(Exception):
    """This server cannot be used, though another may."""


class ReferredError(Exception):
    """This server sends the request elsewhere, as a read-only replica does with a write."""
