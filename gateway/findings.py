"""What one of the gateway's checks found, for `doctor` to show."""

from typing import Literal

from shared.frozen_model import FrozenModel


class Finding(FrozenModel):
    grade: Literal["ok", "note", "warn", "fail"]
    found: str
    remedy: str = ""
