"""The words that requests left unclear, and what operators have said that they mean."""

from collections.abc import Iterable

from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from shared.gateway.schemas import RememberedGroup, Unclear
from shared.text.normalize import unaccented

MOST_LISTED = 500


def folded(words: str) -> str:
    """Without what people vary in one name or path: letter case, accents, spacing, and the kind of slash."""
    return " ".join(unaccented(words).replace("/", "\\").split()).rstrip("\\")


class Picks:
    def __init__(self, db: Database, clock: SteadyClock) -> None:
        self._db, self._clock = db, clock

    def note_unclear(self, case: str, unclear: Iterable[Unclear]) -> None:
        """Replaces what was noted for the case."""
        with self._db.transaction():
            self._db.run("DELETE FROM unclear WHERE case_number = ?", case)
            for each in unclear:
                self._db.run("INSERT INTO unclear VALUES (?, ?, ?)", case, each.model_dump_json(), self._clock.now())

    def unclear(self, case: str | None = None) -> list[Unclear]:
        statement = "SELECT record FROM unclear WHERE coalesce(?, case_number) = case_number ORDER BY at DESC LIMIT ?"
        return [Unclear.model_validate_json(record) for (record,) in self._db.run(statement, case, MOST_LISTED)]

    def pick(self, unclear: Unclear, dn: str) -> None:
        """A folder's path always means one group, but the next case's Juan Pérez may be the other one."""
        case, words = unclear.case, folded(unclear.words)
        with self._db.transaction():
            if unclear.type == "group":
                self._db.run("INSERT OR REPLACE INTO picked_groups VALUES (?, ?, ?, ?)", words, unclear.level, dn, case)
            else:
                statement = "INSERT OR REPLACE INTO picked_people VALUES (?, ?, ?, ?)"
                self._db.run(statement, case, words, dn, self._clock.now())
            others = [each for each in self.unclear(case) if (each.type, folded(each.words)) != (unclear.type, words)]
            self.note_unclear(case, others)

    def person(self, case: str, words: str) -> str | None:
        row = self._db.one("SELECT dn FROM picked_people WHERE case_number = ? AND words = ?", case, folded(words))
        return str(row[0]) if row else None

    def group(self, words: str, level: str) -> str | None:
        row = self._db.one("SELECT dn FROM picked_groups WHERE words = ? AND level = ?", folded(words), level)
        return str(row[0]) if row else None

    def groups(self) -> list[RememberedGroup]:
        rows = self._db.run("SELECT words, level, dn, case_number FROM picked_groups ORDER BY words, level")
        return [RememberedGroup(words=words, level=level, group=dn, case=case) for words, level, dn, case in rows]

    def forget_group(self, words: str) -> bool:
        return self._db.run("DELETE FROM picked_groups WHERE words = ?", folded(words)).rowcount > 0
