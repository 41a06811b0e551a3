"""The base of a run's parts."""

from pydantic import BaseModel, ConfigDict


class Part(BaseModel):
    """A record that changes as its run goes on. Others read its fields, and only its own methods assign them."""

    model_config = ConfigDict(defer_build=True)
