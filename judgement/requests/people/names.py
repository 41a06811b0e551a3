"""The names in a clause, which are runs of words that no list has."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from judgement.requests.roles import ordinary_words
from judgement.requests.text.clauses import TokenClause
from judgement.requests.text.dates import Calendar, find_dates
from judgement.requests.text.tokens import Token, TokenShape, written
from judgement.requests.text.vocabulary import Tag
from shared.text.normalize import fold

LONGEST_NAME = 5
_YEAR = 4
_PARTICLES = ("de", "del", "da", "do", "dos", "van", "von", "de la")
_VERB_ENDINGS = ("ó", "ou", "aba", "aron", "iendo", "éis", "áis", "mente")


class NameRun(NamedTuple):
    """Unlisted words in a row: a name of a person, or of something else."""

    tokens: tuple[Token, ...]
    before: tuple[Token, ...]
    """The clause's tokens before it, nearest first."""
    after: Token | None

    @property
    def words(self) -> str:
        return written(self.tokens).strip('"“”«»').removesuffix("'s").removesuffix("’s")

    @property
    def is_account(self) -> bool:
        """As luis.vega, jperez2 and an address are."""
        token = self.tokens[0]
        is_code = token.shape is TokenShape.CODE and token.text.islower() and "-" not in token.text
        return len(self.tokens) == 1 and (is_code or token.shape is TokenShape.ADDRESS)

    @property
    def is_full_name(self) -> bool:
        return sum(each.text[0].isupper() and not each.text.isupper() for each in self.tokens) > 1

    def follows(self, *tags: Tag) -> bool:
        return bool(self.before) and self.before[0].has(*tags)


def groups_and_dates(clause: TokenClause) -> set[Token]:
    groups = {token for each in clause.groups for token in each.tokens}
    free = [each for each in clause.tokens if each not in groups]
    return groups | {token for when in find_dates(free, Calendar(None, clause.language)) for token in when.tokens}


def runs_in(clause: TokenClause) -> Iterator[NameRun]:
    taken = groups_and_dates(clause)
    tokens, at = clause.tokens, 0
    while at < len(tokens):
        if tokens[at] in taken or not _may_start_name(tokens, at):
            at += 1
            continue
        end = at + 1
        while step := _continues(tokens, at, end, taken):
            end += step
        yield NameRun(
            tuple(tokens[at:end]), tuple(reversed(tokens[max(0, at - 8) : at])), next(iter(tokens[end:]), None)
        )
        at = end


def _may_start_name(tokens: Sequence[Token], at: int) -> bool:
    token = tokens[at]
    following = tokens[at + 1 : at + 2]
    opens_the_sentence = at == 0 and token.plain in ordinary_words() and _is_full_name(tokens[1:3])
    if token.is_unlisted and not opens_the_sentence:
        return token.shape is not TokenShape.NUMBER and token.text != "[redacted]"
    # Will, Grant and Mark are names too.
    is_titled = (
        all(each.text.istitle() for each in (token, *following)) and bool(following) and following[0].is_unlisted
    )
    return is_titled and at > 0 and " " not in token.text and token.has(Tag.LINK, Tag.GIVE)


def _is_full_name(pair: Sequence[Token]) -> bool:
    return len(pair) == 2 and all(each.is_unlisted and each.text.istitle() for each in pair)


def _continues(tokens: Sequence[Token], start: int, at: int, taken: set[Token]) -> int:
    """How many tokens from `at` go on with the name that starts at `start`."""
    if at >= len(tokens) or at - start >= LONGEST_NAME or tokens[at] in taken:
        return 0
    first, token = tokens[start], tokens[at]
    if first.shape not in (TokenShape.WORD, TokenShape.MASK) and not first.text.istitle():
        return 0
    if token.is_unlisted:
        if token.shape is TokenShape.NUMBER:
            return int(at == start + 1 and first.text.istitle() and len(token.text) == _YEAR)  # "Presupuestos 2027".
        is_word = token.shape in (TokenShape.WORD, TokenShape.MASK) or token.text.istitle()
        is_alike = token.text.islower() == first.text.islower() and is_ordinary(token) == is_ordinary(first)
        return int(is_word and is_alike)
    # "Ana de León" is one name, but in "Ana Ruiz de Ventas" the name is already whole.
    for length in (2, 1):
        last = tokens[at + length] if at + length < len(tokens) else None
        is_particle = written(tokens[at : at + length]) in _PARTICLES and (at - start == 1 or length == 2)
        if is_particle and last and last.is_unlisted and last.text.istitle() and first.is_capitalised:
            return length + 1 if last not in taken else 0
    return 0


def is_ordinary(token: Token) -> bool:
    is_a_verb = token.text.endswith(_VERB_ENDINGS)
    return token.shape is TokenShape.WORD and token.text.islower() and (is_a_verb or token.plain in ordinary_words())


def is_whole(name: str) -> bool:
    """Whether it is a full name, an account, or a tag that stands for one."""
    return (" " in name and not name.islower()) or "." in name or name.startswith("[")


def distinct(names: Iterable[str]) -> list[str]:
    """Each name once, as it was first written."""
    kept: dict[str, str] = {}
    for name in names:
        kept.setdefault(" ".join(word for word in fold(name).split() if word not in ("de", "del", "da", "do")), name)
    return [name for key, name in kept.items() if key]
