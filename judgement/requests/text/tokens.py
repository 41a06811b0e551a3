"""Text as tagged tokens. A listed phrase is one token, and so is a path, an address or a date in figures."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from judgement.requests.text.vocabulary import LANGUAGES, VERBS, Language, Phrase, Tag, Tags, language_of, respelt
from shared.text.normalize import fold


class TokenShape(Enum):
    PATH = auto()
    ADDRESS = auto()
    FIGURES = auto()
    """A date or a time in figures."""
    QUOTED = auto()
    MASK = auto()
    """Such as [NAME]: it stands for words that were taken out."""
    WORD = auto()
    NUMBER = auto()
    CODE = auto()
    """Such as luis.vega or VPN-Usuarios."""
    MARK = auto()


_PATH_END = r"[^\s,;()\"“”«»]*[^\s,;()\"“”«».?!:]"
_TOKEN = re.compile(
    rf"(?P<PATH>(?<!\w)[A-Za-z]:[\\/](?:{_PATH_END})?|(?:\\\\|//){_PATH_END}|(?<!\w)[A-Z]:(?!\w)|\b[A-Z][\\/]\w\w+)"
    r"|(?P<ADDRESS>[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<FIGURES>\d{1,4}[/.;-]\d\d?[/.;-]\d{2,4}\b|\d\d?/\d\d?\b"
    r"|\d\d?(?::\d\d)? ?(?i:[ap]m|hs?|hrs|horas)\b|\d\d?:\d\d)"
    r"|(?P<QUOTED>[\"“«][^\"“”«»\n]{1,60}[\"”»])"
    r"|(?P<MASK>\[[A-Z_ ]{2,20}\]|\[redacted\])"
    r"|(?P<NUMBER>\d+(?:st|nd|rd|th|ro|[º°])?(?![\w-]))"
    r"|(?P<WORD>(?i:r/w|n/a)\b|\w+(?:(?:[-'’&\\]|\.(?=[a-z\d]))\w+)*)"
    r"|(?P<MARK>[^\w\s]|\n)"
)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+|-(?:me|l[oa]s?|lhes?|nos|se))?")
_GLUED = re.compile(r"(?<=[a-záéíóúãõç]{2})(?=[A-Z][a-záéíóú]+\b)|(?<=[A-Z]{2})(?=[A-Z][a-záéíóú]+\b)")
_BY_ACCENT = {"él": Tag.THEM, "sí": Tag.LINK, "é": Tag.LINK, "mi": Tag.MY, "dê": Tag.GIVE, "dé": Tag.GIVE}
"""The lists ignore accents, but these words differ from a commoner one by nothing else."""
_CAN_BE_MINE = (Tag.ROLE, Tag.BOSS, Tag.NEW, Tag.ACCOUNT, Tag.DIRECTORY, Tag.DEPARTMENT, Tag.PURPOSE)
_SHORTEST_BORROWED = 4
"""Staff mix languages, but a short word of one language often means something else in another."""
_SHORTEST_NOUN_STEM, _SHORTEST_STEM = 7, 8


@dataclass(slots=True, eq=False)
class Token:
    text: str
    plain: str
    """In lower case, with no accents."""
    shape: TokenShape
    spaced: bool = True
    """Whether a space stands before it."""
    tags: Tags = frozenset()
    is_quoted: bool = False

    def has(self, *tags: Tag) -> bool:
        return not self.tags.isdisjoint(tags)

    @property
    def is_capitalised(self) -> bool:
        return self.text[0].isupper()

    @property
    def is_unlisted(self) -> bool:
        """Whether it may be part of a name: no list has it, and it is no punctuation or date."""
        return not self.tags and self.shape not in (TokenShape.MARK, TokenShape.FIGURES)


def written(tokens: Iterable[Token]) -> str:
    """The tokens as the text has them."""
    return "".join(" " * each.spaced + each.text for each in tokens).strip()


def tags_of(tokens: Iterable[Token]) -> Tags:
    return frozenset(tag for each in tokens for tag in each.tags)


def tokenize(text: str, usual: Language | None = None) -> tuple[list[Token], Language]:
    """The tagged tokens of `text`, and its language. `usual` is the language of the text around it."""
    tokens = _split(_GLUED.sub(_unglued, text))
    words = [respelt(each.plain) if _may_be_listed(each) else "" for each in tokens]
    language = language_of(words, usual)
    tagged: list[Token] = []
    at = 0
    while at < len(tokens):
        in_reach = words[: at + 1] if _is_possessive(tokens, words, at + 1, language) else words
        phrase, source = _phrase_at(tokens, tagged[-1] if tagged else None, in_reach, at, language)
        length = len(phrase.words) if phrase else 1
        tagged.append(_merged(tokens[at : at + length], phrase, source) if phrase else tokens[at])
        at += length
    return [each for at in range(len(tagged)) for each in _opened(tagged, at, language)], language


def _opened(tokens: Sequence[Token], at: int, language: Language) -> list[Token]:
    """A quotation stays one token where it is a name, as in 'la carpeta "Bajas"'. What a screen said is read."""
    token = tokens[at]
    if token.shape is not TokenShape.QUOTED:
        return [token]
    if any(each.has(Tag.RESOURCE, Tag.LICENCE) for each in tokens[max(0, at - 3) : at + 2]):
        return [token]
    inside, _ = tokenize(token.text[1:-1], language)
    if not tags_of(inside) & {*VERBS, Tag.WANT, Tag.LOCKED, Tag.FORGOT, Tag.FAULT}:
        return [token]
    inside[0].spaced = token.spaced
    return [replace(each, is_quoted=True) for each in inside]


def _is_possessive(tokens: Sequence[Token], words: Sequence[str], at: int, language: Language) -> bool:
    """Whether a "mi" at `at` is that of "para mi contadora", and not a "para mí" that lacks its accent."""
    if at + 1 >= len(tokens) or tokens[at].text.lower() != "mi" or words[at - 1] not in ("a", "para"):
        return False
    if tokens[at + 1].shape is not TokenShape.WORD:
        return False
    noun = language.match(words, at + 1)
    return noun is None or not noun.tags.isdisjoint(_CAN_BE_MINE)


def _unglued(gap: re.Match[str]) -> str:
    """A line break where a subject runs into the greeting below it, as in "Acceso VPNBuenos días"."""
    words = fold(gap.string[gap.end() : gap.end() + 30]).replace(",", " ").replace(".", " ").replace("!", " ").split()
    phrases = (language.match(words, 0) for language in LANGUAGES)
    return "\n" if any(phrase and phrase.tags & {Tag.CHAT, Tag.PLEASE, Tag.WANT} for phrase in phrases) else ""


def _split(text: str) -> list[Token]:
    tokens = []
    for found in _TOKEN.finditer(text):
        shape = TokenShape[found.lastgroup or "MARK"]
        if shape is TokenShape.WORD and not _PLAIN_WORD.fullmatch(found[0]):
            shape = TokenShape.CODE
        spaced = text[found.start() - 1 : found.start()].isspace()
        tokens.append(Token(found[0], fold(found[0]), shape, spaced))
    return tokens


def _may_be_listed(token: Token) -> bool:
    return token.shape in (TokenShape.WORD, TokenShape.CODE) or token.text == "&"


def _phrase_at(
    tokens: Sequence[Token], previous: Token | None, words: list[str], at: int, language: Language
) -> tuple[Phrase | None, Language]:
    if not words[at]:
        return None, language
    for source in (language, *(each for each in LANGUAGES if each is not language)):
        phrase = source.match(words, at)
        if phrase and phrase.is_interrogative and not _may_ask(tokens, at, len(phrase.words)):
            phrase = source.match(words, at, may_ask=False)
        if phrase is None or _is_a_name(tokens[at], phrase, previous):
            continue
        if source is language or len(phrase.words[0].removesuffix("*")) >= _shortest_borrowed(phrase):
            return phrase, source
    return None, language


def _shortest_borrowed(phrase: Phrase) -> int:
    """A stem matches more than a whole word does, and a verb's may be a false friend, as "liberar" is."""
    if not phrase.words[0].endswith("*"):
        return _SHORTEST_BORROWED
    return _SHORTEST_NOUN_STEM if Tag.RESOURCE in phrase.tags else _SHORTEST_STEM


def _may_ask(tokens: Sequence[Token], at: int, length: int) -> bool:
    """Whether the words have their accent, or open a question."""
    if not written(tokens[at : at + length]).isascii():
        return True
    end = next((each.text for each in tokens[at : at + 40] if each.text in ".?!¿\n"), "")
    return end == "?" and (at == 0 or tokens[at - 1].shape is TokenShape.MARK)


def _is_a_name(token: Token, phrase: Phrase, previous: Token | None) -> bool:
    """Whether a listed stem only happens to begin a name, as "compr*" begins "Compras" and "LIC-Visio" no licence."""
    if Tag.DAY in phrase.tags and len(phrase.words) == 1:  # The surnames Dias and Day.
        return previous is not None and previous.is_unlisted and previous.text.istitle() and token.text.istitle()
    if not phrase.words[0].endswith("*"):
        return False
    if token.shape is TokenShape.CODE:
        return True
    inside_sentence = previous is not None and previous.shape is TokenShape.WORD and previous.text.split()[-1].islower()
    is_noun = bool(phrase.tags & {Tag.RESOURCE, Tag.LICENCE, Tag.PASSWORD, Tag.QUALIFIER, Tag.HARDWARE, Tag.ROLE})
    return inside_sentence and token.text.istitle() and not is_noun


def _merged(tokens: Sequence[Token], phrase: Phrase, language: Language) -> Token:
    text, tags = written(tokens), phrase.tags
    if tags & VERBS:
        verb = tokens[0].text.lower()
        tags |= {tag for tag, endings in language.endings.items() if verb.endswith(endings)}
    if meaning := _BY_ACCENT.get(text.lower()):
        tags = frozenset({meaning})
    return Token(text, " ".join(each.plain for each in tokens), TokenShape.WORD, tokens[0].spaced, tags)
