"""Searching the articles. A score is a share of the case explained, so it means the same for every query.

The index is plain Python, unlike that of similar cases, so that a worker loads NumPy only once something is learned.
"""

import math
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from learning.knowledge.articles import Article
from shared.text.terms import terms
from shared.verdict import Passage

CLEAR = 0.6
"""From here up, the passage is about what the case asks."""
LOOSE = 0.4
"""Under this, a passage is not returned."""
NEAR = 0.65
"""From this cosine up, a title is a loose match. Meaning alone never makes a clear one."""
PASSAGE_CHARS = 2000
QUERY_CHARS = 2000
DOUBT = 0.5
"""Added to the weight to be explained, so that a single shared word is never a full match."""


@dataclass(frozen=True)
class _Entry:
    source: str
    title: str
    text: str
    headings: tuple[frozenset[str], ...]


def _pieces(text: str) -> Iterator[str]:
    """Whole paragraphs, as many as fit in a passage."""
    piece = ""
    for paragraph in text.split("\n\n"):
        long = len(paragraph) > PASSAGE_CHARS
        for part in textwrap.wrap(paragraph, PASSAGE_CHARS, replace_whitespace=False) if long else [paragraph]:
            if piece and len(piece) + len(part) + 2 > PASSAGE_CHARS:
                yield piece
                piece = ""
            piece = f"{piece}\n\n{part}" if piece else part
    yield piece


def _entries(article: Article) -> Iterator[_Entry]:
    title = frozenset(terms(article.title))
    whole = "\n\n".join(
        each.text if each.heading in ("", article.title) else f"{each.heading}\n{each.text}"
        for each in article.sections
    )
    # A short article that the case names is given whole: its "Symptoms" are no use without its "Solution".
    if 0 < len(whole) <= PASSAGE_CHARS:
        yield _Entry(article.source, article.title, whole, (title,))
    for section in article.sections:
        name = article.title if section.heading in ("", article.title) else f"{article.title}: {section.heading}"
        heading = frozenset(terms(section.heading))
        for piece in _pieces(section.text):
            yield _Entry(article.source, name, piece, (title, heading, title | heading))


class Knowledge:
    def __init__(self, articles: Sequence[Article]) -> None:
        self._sources = frozenset(article.source for article in articles)
        self._entries = [entry for article in articles for entry in _entries(article)]
        postings: defaultdict[str, list[int]] = defaultdict(list)
        for position, entry in enumerate(self._entries):
            for each in set(terms(entry.text)).union(*entry.headings):
                postings[each].append(position)
        self._postings = dict(postings)
        self._weights = {each: self._rarity(found) for each, found in postings.items()}

    def titles(self) -> list[str]:
        """Each passage's title, the shortest first: those of whole articles before those of their sections."""
        return sorted({entry.title for entry in self._entries}, key=lambda title: (len(title), title))

    def _by_meaning(self, cosines: Mapping[str, float]) -> Iterator[tuple[float, int]]:
        for position, entry in enumerate(self._entries):
            if (cosine := cosines.get(entry.title, 0.0)) >= NEAR:
                yield round(LOOSE + (CLEAR - LOOSE - 0.01) * (cosine - NEAR) / (1 - NEAR), 3), position

    def _rarity(self, found: list[int]) -> float:
        """1 for a term of one article, down to 0.3 for a term of all of them."""
        articles = len({self._entries[position].source for position in found})
        return 1 - 0.7 * math.log(articles) / math.log(max(len(self._sources), 10))

    def _weight(self, some: frozenset[str]) -> float:
        return math.fsum(self._weights.get(each, 1.0) for each in some)

    def _shares(self, query: frozenset[str]) -> Counter[int]:
        """How much of the query each entry holds."""
        shares: Counter[int] = Counter()
        total = self._weight(query) + DOUBT
        for each in sorted(query & self._postings.keys()):
            share = self._weights[each] / total
            for position in self._postings[each]:
                shares[position] += share  # type: ignore[assignment]
        return shares

    def search(
        self, subject: str, description: str, limit: int = 3, cosines: Mapping[str, float] | None = None
    ) -> tuple[Passage, ...]:
        """The best passage of each of the best articles. `cosines` say how near each of `titles` is in meaning."""
        query = frozenset(terms(f"{subject}\n{description}"[:QUERY_CHARS]))
        of_subject = self._shares(frozenset(terms(subject[:QUERY_CHARS])))
        scored = list(self._by_meaning(cosines)) if cosines else []
        for position, share in self._shares(query).most_common(200):
            # A long story dilutes the match, and its subject makes up for half of that.
            explained = max(share, (share + of_subject[position]) / 2)
            headings = self._entries[position].headings
            named = max(self._weight(each & query) / (self._weight(each) + DOUBT) for each in headings)
            scored.append((round(math.sqrt(explained * (0.25 + 0.75 * named)), 3), position))
        best: dict[str, Passage] = {}
        # Beside a clear answer, a loose match is only noise.
        least = max(LOOSE, max(scored, default=(0, 0))[0] - 0.25)
        for score, position in sorted(scored, key=lambda pair: (-pair[0], pair[1])):
            entry = self._entries[position]
            if score >= least and entry.source not in best and len(best) < limit:
                best[entry.source] = Passage(source=entry.source, title=entry.title, text=entry.text, score=score)
        return tuple(best.values())
