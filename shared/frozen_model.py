"""The base class of the project's immutable records."""

from pydantic import BaseModel, ConfigDict


class FrozenModel(BaseModel):
    """A pydantic model that cannot be changed. Its validator is built on first use, which keeps imports fast."""

    model_config = ConfigDict(frozen=True, defer_build=True)
