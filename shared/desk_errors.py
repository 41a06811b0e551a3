"""The guide's table of errors, as what to do next. One that nobody handles gives up the run."""

from typing import Any

from shared.errors import GiveUpRunError, TryLaterError


class AskAgainError(TryLaterError):
    """The write is in flight. Giving it up would have the next run make it a second time."""


class RefusedError(GiveUpRunError):
    """The desk understood the request and said no. Repeating it cannot help."""

    def __init__(self, operation: str, code: str, details: Any = None, said: str = "") -> None:
        super().__init__(f"the desk refused `{operation}` with {code}: {said}".removesuffix(": "))
        self.said = said
        self.code = code
        self.details = details


class StopOperationError(RefusedError):
    """The credential lacks the scope."""


class AskApprovalError(RefusedError):
    """The desk's policy blocks it: ask with `requestApproval`, and leave the case."""


class DropCaseError(RefusedError):
    """The case does not exist."""


class PickAnotherError(RefusedError):
    """Another agent holds the case."""


class LeaveToPersonError(RefusedError):
    """A technician holds the case."""


class RereadError(RefusedError):
    """The case changed since it was read."""


class ReclaimError(RefusedError):
    """The lease is gone."""


class ShortenError(RefusedError):
    """A field is too large."""


class CorrectRequestError(RefusedError):
    """A parameter is wrong, and `details` may say which."""


class ChangeRouteError(RefusedError):
    """That change of state is not the fleet's to make from here."""


class RecordSolutionError(RefusedError):
    """The diagnosis, the solution or its verification is not on record."""


REFUSALS: dict[str, type[RefusedError]] = {
    "FORBIDDEN_SCOPE": StopOperationError,
    "APPROVAL_REQUIRED": AskApprovalError,
    "CASE_NOT_FOUND": DropCaseError,
    "CASE_ALREADY_CLAIMED": PickAnotherError,
    "CASE_ASSIGNED_TO_HUMAN": LeaveToPersonError,
    "VERSION_CONFLICT": RereadError,
    "CLAIM_EXPIRED": ReclaimError,
    "CLAIM_REQUIRED": ReclaimError,
    "PAYLOAD_TOO_LARGE": ShortenError,
    "VALIDATION_ERROR": CorrectRequestError,
    "TRANSITION_NOT_ALLOWED": ChangeRouteError,
    "SOLUTION_REQUIRED": RecordSolutionError,
}
