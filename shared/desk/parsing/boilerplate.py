"""Text that is the same in every case. The desk wrote it, whatever its key and wording, so it is not read."""

import hashlib
from collections.abc import Callable

from shared.desk.parsing.user_content import Text
from shared.store.connection import Redis
from shared.store.desk.boilerplate import BoilerplateNames

OTHER_CASES = 3
FEWEST_OTHERS = 2


def _name(found: Text) -> str:
    digest = hashlib.sha256(found.text.encode(errors="replace")).hexdigest()[:16]
    return f"{found.key[:80].encode(errors='replace').decode()}={digest}"


class Boilerplate:
    def __init__(self, redis: Redis) -> None:
        self._names = BoilerplateNames(redis)

    def within(self, texts: list[Text], sample: Callable[[], list[list[Text]]]) -> set[Text]:
        """Which of one case's texts are the desk's. `sample` reads those of a few other cases, about once an hour."""
        if not texts:
            return set()
        names = {_name(each): each for each in texts}
        same = self._names.known()
        if same is None:
            same = self._compare(set(names), sample())
        if lacking := same - names.keys():
            # The sample agreed by chance, as a form's default answer would.
            self._names.saw_vary(lacking)
        return {names[name] for name in same & names.keys()}

    def _compare(self, names: set[str], others: list[list[Text]]) -> set[str]:
        enough = len(others) >= FEWEST_OTHERS
        common = names.intersection(*(map(_name, texts) for texts in others)) if enough else set()
        return self._names.save_sample(common, enough=enough)
