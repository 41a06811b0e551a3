"""The ways in which the desk refuses a request, by the codes of its guide. One that nobody handles fails the run."""

from typing import Any

from shared.errors import RunFailedError, UnavailableError


class WriteInFlightError(UnavailableError):
    """The write is in flight. Giving it up would have the next run make it a second time."""


class RefusedError(RunFailedError):
    """The desk understood the request and said no. Repeating it cannot help."""

    def __init__(self, operation: str, code: str, details: Any = None, said: str = "") -> None:
        super().__init__(f"the desk refused `{operation}` with {code}: {said}".removesuffix(": "))
        self.said = said
        self.code = code
        self.details = details


class ForbiddenScopeError(RefusedError):
    """The credential lacks the scope."""


class ApprovalRequiredError(RefusedError):
    """The desk's policy blocks it: ask with `requestApproval`, and leave the case."""


class CaseNotFoundError(RefusedError):
    """The case does not exist."""


class AlreadyClaimedError(RefusedError):
    """Another agent holds the case."""


class AssignedToHumanError(RefusedError):
    """A technician holds the case."""


class VersionConflictError(RefusedError):
    """The case changed since it was read."""


class LeaseLostError(RefusedError):
    """The lease is gone."""


class PayloadTooLargeError(RefusedError):
    """A field is too large."""


class InvalidRequestError(RefusedError):
    """A parameter is wrong, and `details` may say which."""


class TransitionNotAllowedError(RefusedError):
    """That change of state is not the fleet's to make from here."""


class SolutionRequiredError(RefusedError):
    """The diagnosis, the solution or its verification is not on record."""


REFUSALS: dict[str, type[RefusedError]] = {
    "FORBIDDEN_SCOPE": ForbiddenScopeError,
    "APPROVAL_REQUIRED": ApprovalRequiredError,
    "CASE_NOT_FOUND": CaseNotFoundError,
    "CASE_ALREADY_CLAIMED": AlreadyClaimedError,
    "CASE_ASSIGNED_TO_HUMAN": AssignedToHumanError,
    "VERSION_CONFLICT": VersionConflictError,
    "CLAIM_EXPIRED": LeaseLostError,
    "CLAIM_REQUIRED": LeaseLostError,
    "PAYLOAD_TOO_LARGE": PayloadTooLargeError,
    "VALIDATION_ERROR": InvalidRequestError,
    "TRANSITION_NOT_ALLOWED": TransitionNotAllowedError,
    "SOLUTION_REQUIRED": SolutionRequiredError,
}
