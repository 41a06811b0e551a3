"""A message cut into clauses, each with one verb at most, and with the groups that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from judgement.requests.text.groups import Named, named_groups
from judgement.requests.text.tokens import Token, TokenShape, tags_of, tokenize, written
from judgement.requests.text.vocabulary import VERBS, Language, Tag, Tags

_STARTS_A_CLAUSE = (
    *VERBS,
    *(Tag.WANT, Tag.FAULT, Tag.FORGOT, Tag.LEAVER, Tag.HOW, Tag.APPROVAL, Tag.WITHDRAWN, Tag.NEEDLESS, Tag.I),
    *(Tag.LOCKED, Tag.PAST, Tag.INTRO),
)
_MAY_COME_FIRST = (
    Tag.TODAY,
    Tag.TOMORROW,
    Tag.YESTERDAY,
    Tag.ME,
    Tag.THEM,
    Tag.ALSO,
    Tag.PLEASE,
    Tag.LINK,
    Tag.NOT,
    Tag.CHAT,
    Tag.MY,
    Tag.BOSS,
    Tag.DET,
)
_ALWAYS_CUTS = (Tag.BUT, Tag.BECAUSE)
_BULLETS = "-*•·–"
_SHORTEST_PIECE = 3


@dataclass(eq=False)
class TokenClause:
    tokens: list[Token]
    language: Language
    sentence: int
    """Clauses of one sentence have the same number."""
    is_question: bool
    groups: list[Named]
    tags: Tags = field(init=False)

    def __post_init__(self) -> None:
        self.tags = tags_of(self.tokens)

    def has(self, *tags: Tag) -> bool:
        return not self.tags.isdisjoint(tags)

    @property
    def text(self) -> str:
        return written(self.tokens).strip(" ,")


def clauses_of(text: str, usual: Language | None = None) -> list[TokenClause]:
    tokens, language = tokenize(text, usual)
    clauses = []
    number = 0
    for sentence in _sentences(tokens):
        is_question = sentence[-1].text == "?"
        sentence = sentence[:-1] if is_question else sentence
        groups = named_groups(sentence)
        _forget_meanings(groups)
        parts = list(_parts(sentence))
        for part in parts:
            named = [each for each in groups if each.tokens[-1] in part]
            # In "se me bloqueó, me ayudan?" only the last part asks.
            clauses.append(TokenClause(part, language, number, is_question and part is parts[-1], named))
        number += sentence[-1].text != ","  # "Si me voy, ¿pierdo el acceso?" is one sentence.
    return clauses


def pieces(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    """The stretches between a clause's commas and "and"s. One too short to mean anything stays with its neighbour."""
    cuts = [0]
    for at, token in enumerate(tokens):
        has_room = at - cuts[-1] >= _SHORTEST_PIECE and len(tokens) - at > _SHORTEST_PIECE
        if has_room and (token.text in ",:" or token.has(Tag.AND)) and not _goes_on(tokens[at + 1]):
            cuts.append(at)
    return [tokens[start:end] for start, end in zip(cuts, [*cuts[1:], len(tokens)], strict=True)]


def _goes_on(token: Token) -> bool:
    """Whether it is the next item of a list: of names, or as in "lectura y escritura"."""
    return token.is_capitalised or token.has(Tag.READ, Tag.WRITE)


def _forget_meanings(groups: Sequence[Named]) -> None:
    """A folder called "Bajas" or "Instalaciones" asks for no leaver and no installation."""
    kept = {Tag.RESOURCE, Tag.LICENCE, Tag.QUALIFIER, Tag.SERVICE, Tag.OF, Tag.DET}
    for token in (token for each in groups for token in each.tokens):
        token.tags = frozenset({Tag.RESOURCE}) if token.shape is TokenShape.PATH else token.tags & kept


def _sentences(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """A list on the lines below a colon belongs to the sentence that announces it."""
    sentence: list[Token] = []
    in_list = False
    for at, token in enumerate(tokens):
        if token.text == "\n" and sentence and (in_list or sentence[-1].text == ":") and _is_an_item(tokens, at + 1):
            sentence += [Token(",", ",", TokenShape.MARK, spaced=False)] * in_list
            in_list = True
        elif token.text in _BULLETS and at and tokens[at - 1].text == "\n":
            continue
        elif _ends_sentence(tokens, at):
            yield from [sentence + [token] * (token.text == "?")] if sentence else []
            sentence, in_list = [], False
        else:
            sentence.append(token)
    yield from [sentence] if sentence else []


def _is_an_item(tokens: Sequence[Token], start: int) -> bool:
    line: list[Token] = []
    for token in tokens[start : start + 12]:
        if token.text == "\n":
            break
        line.append(token)
    return 0 < len(line) < 12 and not any(each.has(*_STARTS_A_CLAUSE, Tag.CHAT, Tag.PLEASE) for each in line)


def _ends_sentence(tokens: Sequence[Token], at: int) -> bool:
    token = tokens[at]
    if token.text == ".":
        is_title = at > 0 and tokens[at - 1].has(Tag.ROLE) and len(tokens[at - 1].text) <= 4
        digits = [each for each in tokens[max(0, at - 1) : at + 2] if each.shape is TokenShape.NUMBER]
        is_decimal = len(digits) == 2 and not digits[1].spaced
        return not (is_title or is_decimal)
    if token.text == ";":
        return next((each.text == ")" for each in reversed(tokens[max(0, at - 8) : at]) if each.text in "()"), True)
    return token.text in "\n!?¿¡|" or (token.text in "-–—" and token.spaced)


def _parts(sentence: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for at, token in enumerate(sentence):
        joins = token.text == "," or token.has(Tag.AND)
        if at > start and (token.has(*_ALWAYS_CUTS) or (joins and _opens_clause(sentence, start, at))):
            yield sentence[start:at]
            start = at
    yield sentence[start:]


def _opens_clause(sentence: Sequence[Token], start: int, joint: int) -> bool:
    if joint == start + 1 and sentence[start].text == ",":
        return False
    for token in sentence[joint + 1 : joint + 8]:
        if token.has(*_STARTS_A_CLAUSE):
            # In "bloqueo y cancelación de usuario" two verbs share one object.
            return not (token.has(*VERBS) and sentence[joint - 1].has(*VERBS))
        if not token.has(*_MAY_COME_FIRST):
            return False
    return False
