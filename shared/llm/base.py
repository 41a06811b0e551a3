"""The old home of these names, for callers that have not moved yet."""

from shared.llm.model import Json, Model, ModelDownError, ModelRefusedRequestError, Reply
from shared.llm.providers import connect, endpoint

__all__ = ["Json", "Model", "ModelDownError", "ModelRefusedRequestError", "Reply", "connect", "endpoint"]
