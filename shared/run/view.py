"""What a run knows of its case on the desk: its last read, and its own writes since."""

import math

from shared.case import State
from shared.frozen_model import FrozenModel
from shared.run.part import Part
from shared.run.writes import Operation


class Read(FrozenModel):
    at: float
    """When its last request was answered."""
    detail_at: float
    """When its first request was answered, which is the one that shows the state and the technician."""
    beats: int
    """The run's count of heartbeats then. A heartbeat may raise the version."""


class CaseView(Part):
    read: Read | None = None
    doubted: bool = False
    """The case may have changed since that read, however recent it is."""
    state: State | None = None
    """What the fleet's own writes have made the case's state."""
    writes_since_read: list[Operation] = []
    version: int | None = None
    """The version of the last read or write, if the fleet's own writes account for it."""

    def age(self, now: float) -> float:
        return math.inf if self.read is None or self.doubted else now - self.read.at

    def detail_age(self, now: float) -> float:
        return math.inf if self.read is None or self.doubted else now - self.read.detail_at

    def note_read(self, read: Read, version: int | None) -> None:
        self.read, self.doubted, self.writes_since_read, self.version = read, False, [], version

    def confirm_detail(self, at: float) -> None:
        if self.read:
            self.read = self.read.model_copy(update={"detail_at": at})

    def doubt(self) -> None:
        self.doubted = True

    def note_write(self, operation: Operation) -> None:
        self.writes_since_read.append(operation)

    def expect_state(self, state: State | None) -> None:
        self.state = state

    def expect_version(self, version: int | None) -> None:
        self.version = version
