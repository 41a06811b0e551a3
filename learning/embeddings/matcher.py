"""A new case's vector, for comparing it with closed cases and with the titles of articles."""

import threading
from collections.abc import Sequence

from learning.embeddings.encoder import Encoder
from learning.embeddings.vectors import CaseVectors
from learning.routing.features import SUBJECT_CHARS, Array, case_text
from shared.case import Case

MAX_TITLES = 5000


class Matcher:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._titles: dict[str, Array] = {}

    def vector_among(self, vectors: CaseVectors | None, case: Case) -> Array | None:
        """The case's vector. None if it has no text, or if `vectors` are none or another model's."""
        if vectors is None or not len(vectors.keys) or vectors.digest != self.encoder.model.digest:
            return None
        text = case_text(case.subject, case.description)
        return self.encoder.vector(text) if text.strip() else None

    def title_cosines(self, case: Case) -> dict[str, float]:
        """How near each title is to the case's subject or to its whole text, whichever is nearer."""
        titles = self._titles.copy()
        texts = (case.subject[:SUBJECT_CHARS], case_text(case.subject, case.description))
        asked = [self.encoder.vector(text) for text in texts if titles and text.strip()]
        return {title: max((float(vector @ each) for each in asked), default=0.0) for title, vector in titles.items()}

    def embed_titles(self, titles: Sequence[str], *, wait: float | None) -> None:
        """Take these in place of the last. After `wait` seconds a thread goes on alone, so that no case is held up."""
        wanted = titles[:MAX_TITLES]
        self._titles = {each: self._titles[each] for each in wanted if each in self._titles}
        thread = threading.Thread(target=self._fill, args=(self._titles, wanted), name="titles", daemon=True)
        thread.start()
        thread.join(wait)

    def _fill(self, vectors: dict[str, Array], titles: Sequence[str]) -> None:
        for title in titles:
            if vectors is not self._titles:  # The folder has changed again.
                return
            if title not in vectors:
                vectors[title] = self.encoder.vector(title)
