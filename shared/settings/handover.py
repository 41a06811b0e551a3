"""The `[handover]` settings: where a case goes when it is for a person."""

from pydantic import Field

from shared.toml_file import StrictConfig


class HandOverSettings(StrictConfig):
    security_group: int | None = Field(None, description="The group Id for a possible security incident.")
    danger_group: int | None = Field(None, description="The group Id for a case in which somebody may be in danger.")
    leave_unclaimed: bool = Field(
        False, description="Do not claim a case when the fleet has no fix, group, article or closed case to add to it."
    )
