"""What the desk's history and the knowledge folder say of a case. Both are picked up while the worker runs."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from learning.embeddings.loading import load_encoder
from learning.knowledge.articles import Folder, read_folder, stamps
from learning.knowledge.search import Knowledge
from shared.case import Case
from shared.errors import FleetError
from shared.runtime.logs import log
from shared.settings import Settings
from shared.store.connection import Redis, StoreError
from shared.store.fleet import learned as learned_store
from shared.verdict import Evidence

if TYPE_CHECKING:
    from learning.artifact import Learned
    from learning.embeddings.matcher import Matcher


FOLDER = Path("knowledge")
LOOK_SECONDS = 2.0
TITLES_WAIT_SECONDS = 2.0


def load_matcher(settings: Settings) -> "Matcher | None":
    """None unless `learning.embeddings` is set."""
    if not (encoder := load_encoder(settings.learning.embeddings)):
        return None
    from learning.embeddings.matcher import Matcher

    return Matcher(encoder)


def recall(learned: "Learned | None", knowledge: Knowledge, case: Case, matcher: "Matcher | None" = None) -> Evidence:
    subject, description = case.subject, case.description
    passages = knowledge.search(subject, description, cosines=matcher.title_cosines(case) if matcher else None)
    if learned is None:
        return Evidence(passages=passages)
    vector = matcher.vector_among(learned.vectors, case) if matcher else None
    if learned.meaning_router and vector is not None:
        group, candidates = learned.meaning_router.route(subject, description, vector)
    else:
        group, candidates = learned.router.route(subject, description) if learned.router else (None, ())
    cosines = learned.vectors.rows @ vector if learned.vectors and vector is not None else None
    similar = learned.index.search(subject, description, but=case.number, cosines=cosines) if learned.index else ()
    return Evidence(group=group, candidates=candidates, similar=similar, passages=passages)


def _attempt(reload: Callable[[], None]) -> None:
    try:
        reload()
    except (FleetError, StoreError, OSError) as error:
        log.warning("memory_not_reloaded", cause=str(error))


class Retriever:
    def __init__(self, settings: Settings, redis: Redis | None) -> None:
        """A missing embedding model stops the start. Without Redis there is only the knowledge folder."""
        self._redis, self._matcher = redis, load_matcher(settings)
        self._folder, self._knowledge = Folder(), Knowledge(())
        self._reload_knowledge()
        self._learned: Learned | None = None
        self._digest: str | None = None
        self._next_look = 0.0
        self._looking, self._reading = threading.Lock(), threading.Lock()

    def evidence(self, case: Case) -> Evidence:
        self._keep_current()
        return recall(self._learned, self._knowledge, case, self._matcher)

    def _keep_current(self) -> None:
        # Other threads wait for a load: a case routed without it would go to the fallback group for good.
        with self._looking:
            if time.monotonic() < self._next_look:
                return
            _attempt(self._reload_learned)
            self._next_look = time.monotonic() + LOOK_SECONDS
        # Nobody waits for new articles, which may be hundreds of documents. The last ones serve meanwhile.
        if self._reading.acquire(blocking=False):
            try:
                _attempt(self._reload_knowledge)
            finally:
                self._reading.release()

    def _reload_learned(self) -> None:
        """If Redis was lost, what this worker holds is still right."""
        if self._redis is None or (digest := learned_store.digest(self._redis)) in (None, self._digest):
            return
        if blob := learned_store.fetch(self._redis):
            from learning.artifact import decode  # NumPy is paid for only once something is learned.

            self._digest = digest
            self._learned = decode(blob)
            log.info("learned_loaded", cases=self._learned.summary.cases)
            self._warn_of_other_model(self._learned)

    def _warn_of_other_model(self, learned: "Learned") -> None:
        model = self._matcher.encoder.model if self._matcher else None
        if learned.summary.embeddings_digest != (model.digest if model else None):
            log.warning("learned_with_other_model", learned=learned.summary.embeddings, here=model and model.name)

    def _reload_knowledge(self) -> None:
        if stamps(FOLDER) == self._folder.stamps:
            return
        before, self._folder = self._folder, read_folder(FOLDER, self._folder)
        for path, cause in self._folder.unreadable.items() - before.unreadable.items():
            log.warning("article_not_read", file=str(path), cause=cause)
        self._knowledge = Knowledge(self._folder.articles)
        if self._matcher:
            self._matcher.embed_titles(self._knowledge.titles(), wait=TITLES_WAIT_SECONDS)
