"""The `[report]` table."""

from typing import Annotated

from pydantic import Field

from shared.toml_file import StrictConfig

Minutes = Annotated[float, Field(ge=0, le=24 * 60)]


class ReportSettings(StrictConfig):
    minutes: Minutes | None = Field(
        None, description="A technician's minutes for a case that the fleet resolves. Unset: no hours are claimed."
    )
    runbook_minutes: dict[str, Minutes] = Field({}, description="The same for single runbooks, by name.")
    keep_months: int = Field(25, ge=2, le=240, description="How long the monthly report's records stay in Redis.")

    def minutes_of(self, runbook: str) -> float | None:
        return self.runbook_minutes.get(runbook, self.minutes)

    def kept_since(self, now: float) -> float:
        return now - self.keep_months * 31 * 86_400
