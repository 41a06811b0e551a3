"""The `[incidents]` table, and the routes by which a monitor's alerts reach runbooks."""

from pydantic import Field

from shared.toml_file import StrictConfig


class IncidentSettings(StrictConfig):
    reports: int = Field(4, ge=2, description="How many reports of one outage send the `incident` alert.")
    minutes: float = Field(
        30, gt=0, le=24 * 60, description="How close in time look-alike cases with no runbook must be filed."
    )


class AlertRoute(StrictConfig):
    runbook: str = Field(description="The repair that a matching alert runs.")
    labels: dict[str, str] = Field(min_length=1, description="Matches a firing alert that has all of these labels.")
    params: dict[str, str] = Field(
        {}, description="Each parameter's value, in which `{name}` is a label. By default, the label of its own name."
    )
