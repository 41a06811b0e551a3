"""What a provider's refusal means. Each provider wraps its reason differently, and gives a cap another status."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from shared.llm.model import ModelDownError, ModelRefusedRequestError
from shared.runtime.retry_after import retry_after
from shared.text.plain import shorten

SHORTEST_WAIT, DEFAULT_WAIT, LONGEST_WAIT = 0.1, 2.0, 600.0
NO_CREDIT_WAIT = 60.0
MOST_SAID = 400
_CODE = re.compile(r"[A-Za-z_.]{1,60}")
_NO_CREDIT = re.compile(
    r"spend.limit|insufficient_quota|billing_hard_limit|linked_billing_required|API usage limits|credit balance",
    re.IGNORECASE,
)
"""A workspace's own limit and an empty balance are a 400 with no code, so the message is searched too."""


class Rejection(NamedTuple):
    """An answer with an error status."""

    status: int
    code: str
    said: str
    wait: float | None

    @classmethod
    def read(cls, status: int, body: object, headers: Mapping[str, str]) -> "Rejection":
        error = _innermost(body)
        details = error.get("details")
        codes = (details.get("error_code") if isinstance(details, dict) else None, error.get("code"), error.get("type"))
        code = next((each for each in codes if isinstance(each, str) and _CODE.fullmatch(each)), "")
        said = error.get("message") or error.get("Message") or error.get("detail") or ""
        # OpenRouter's own message says only that the provider behind it failed.
        if isinstance(metadata := error.get("metadata"), dict) and metadata.get("raw"):
            said = f"{said}: {metadata['raw']}"
        return cls(status, code, str(said), retry_after(headers))

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or (self.status < 500 and bool(_NO_CREDIT.search(f"{self.code} {self.said}")))


def _innermost(body: object) -> Mapping[str, object]:
    if isinstance(body, list) and body:  # Vertex
        return _innermost(body[0])
    if isinstance(body, dict):
        return _innermost(body["error"]) if body.get("error") else body
    return {"message": body} if isinstance(body, str) else {}


def error_for(
    rejection: Rejection, *, provider: str, model: str, credential: str
) -> ModelDownError | ModelRefusedRequestError:
    """The provider's message stays out of the error's text, since it may repeat the case's."""
    status, said = rejection.status, shorten(rejection.said, MOST_SAID)
    why = f"{provider} answered HTTP {status}" + (f" ({rejection.code})" if rejection.code else "")
    if rejection.is_out_of_credit:
        why += ": the account's credit or spending limit is used up"
        return ModelDownError(why, NO_CREDIT_WAIT, status, said=said, is_out_of_credit=True)
    if status in (400, 413, 422):
        return ModelRefusedRequestError(why, said=said)
    if status in (401, 403):
        why += f": check {credential}, and that it may use {model}"
    if status == 404:
        why += f": check model.url, and that it offers the model {model}"
    wait = DEFAULT_WAIT if rejection.wait is None else min(max(rejection.wait, SHORTEST_WAIT), LONGEST_WAIT)
    return ModelDownError(why, wait, status, said=said)
