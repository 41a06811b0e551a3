"""The forms in which text is compared. People vary case, accents and endings at will, in Spanish and in English.

The router's learned files hold hashes of `words` and `stem`, so a change to either needs a new format for those files.
"""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer
from anyascii import anyascii

INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ud800-\udfff"
    "\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]{1,40}")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# Letters of other alphabets that pass for Latin ones. Transliteration goes by sound, which would miss them.
_LOOK_ALIKES = dict(
    zip(
        "авсԁеһніјкморԛѕтухүԝпгαβεικνορτυχηυζμ",
        "abcdehhijkmopqstyxywnrabeikvoptuxnuzm",
        strict=True,
    )
)
_ENGLISH, _SPANISH = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("spanish", 0)
_STEMMING = threading.Lock()  # A stemmer keeps state between calls.


def unaccented(text: str) -> str:
    """Lower case without accents, for search. Other alphabets and punctuation stay: "¿Qué?" becomes "¿que?"."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())


def words(text: str) -> list[str]:
    """The unaccented words and numbers of `text`."""
    return _WORD.findall(unaccented(text))


def fold_name(name: str) -> str:
    """The unaccented letters and digits of a key or a label: "En Atención" and "en_atencion" become "enatencion"."""
    return "".join(filter(str.isalnum, unaccented(name)))


def fold(text: str) -> str:
    """Lower-case ASCII, for matching phrases whatever their accents, width or alphabet. Emoji become spaces."""
    return _NOT_ASCII.sub(lambda found: _ascii(found[0]), INVISIBLE.sub("", text).lower())


def folded_words(text: str) -> list[str]:
    """The words of the folded text, for matching phrases. "Won't" is one word, "wont"."""
    return _WORD.findall(fold(text).replace("'", ""))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The root of a word of either language. One ticket often mixes them, so both stemmers run on every word."""
    with _STEMMING:
        return str(_SPANISH.stemWord(_ENGLISH.stemWord(word)))


def _ascii(character: str) -> str:
    if character in "¿¡":
        return ""
    if character in _LOOK_ALIKES:
        return _LOOK_ALIKES[character]
    spelt = anyascii(character).lower()
    is_emoji = unicodedata.category(character) == "So" and len(spelt) != 1
    return " " if is_emoji else spelt
