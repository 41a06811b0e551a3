"""A case parsed once for all runbooks. Each parameter value in it becomes a placeholder such as `$0`."""

import re
from collections.abc import Iterable

from judgement.mail.messages import Message
from judgement.offline.rules.clauses import Clause, sentences, tokens
from judgement.offline.rules.lexicon import Speller, stem, terms
from judgement.offline.rules.symptoms import FaultProfile
from judgement.parameters import Mention, mentions
from shared.text.plain import shorten

Meanings = dict[tuple[str, str], Mention]
"""A place in the text, as each runbook's parameter reads it."""
_MORE_NUMBERS = re.compile(
    r"\$\d+ ?(?:/|,|y|e|o|and|or|&|ni|a|al|to) ?(?:la |el |the )?\d{2,}\b(?![:.]\d| [a-z]{4,}s\b)", re.IGNORECASE
)


class ParsedCase:
    def __init__(self, said: list[Message], profiles: list[FaultProfile], speller: Speller) -> None:
        self._meanings: dict[str, Meanings] = {}
        texts = [self._with_placeholders(message, profiles) for message in said]
        self.messages = [(message, list(sentences(text, speller))) for message, text in zip(said, texts, strict=True)]
        self.lists_targets = any(map(_MORE_NUMBERS.search, texts))
        """As in "IMP-0042 y 43"."""

    def clauses(self) -> list[Clause]:
        return [clause for _, parsed in self.messages for sentence in parsed for clause in sentence]

    def mentions(self, clauses: Iterable[Clause], runbook: str, param: str | None = None) -> list[Mention]:
        return [
            mention
            for clause in clauses
            for term in clause.terms
            for (owner, name), mention in self._meanings.get(term.key, {}).items()
            if owner == runbook and param in (None, name)
        ]

    def terms_for(self, runbook: str) -> set[str]:
        """The placeholders of this runbook's values, and the words of those that are words."""
        found = set()
        for placeholder, meanings in self._meanings.items():
            for (owner, _), mention in meanings.items():
                if owner == runbook:
                    found |= {placeholder, *(term.key for term in terms(tokens(_thing_in(mention))))}
        return found

    def shown(self, clause: Clause) -> str:
        spelt = {
            key: each.value
            for term in clause.terms
            for key in [term.key]
            for each in self._meanings.get(key, {}).values()
        }
        return shorten(" ".join(spelt.get(term.key, term.text) for term in clause.terms), 100)

    def _with_placeholders(self, message: Message, profiles: list[FaultProfile]) -> str:
        text = message.text.replace("$", " ")
        places: dict[tuple[int, int], Meanings] = {}
        for profile in profiles:
            for name, param in profile.runbook.params.items():
                for mention in mentions(param, text):
                    if mention.is_code or param.one_of or _is_introduced(mention, message, profile):
                        places.setdefault((mention.start, mention.end), {})[profile.runbook.name, name] = mention
        pieces, position = [], 0
        for (start, end), meanings in sorted(places.items()):
            if start >= position:
                placeholder = f"${len(self._meanings)}"
                pieces += [text[position:start], f" {_thing_in(next(iter(meanings.values())))} {placeholder} "]
                self._meanings[placeholder], position = meanings, end
        return re.sub(" +", " ", "".join(pieces) + text[position:])


def _thing_in(mention: Mention) -> str:
    """A choice such as "correo" is a word too, and other runbooks must still see it."""
    named = not mention.is_code and any(term.kind == "thing" for term in terms(tokens(mention.value)))
    return mention.value if named else ""


def _is_introduced(mention: Mention, message: Message, profile: FaultProfile) -> bool:
    """A plain word or number is a value only after its label ("usuario jperez"), or as a whole answer."""
    plain = ("word", "number")
    if (
        any(term.kind not in plain for term in terms(tokens(mention.value)))
        or stem(mention.value.lower()) in profile.labels
    ):
        return False
    if message.part == "comment" and len(message.text) < 80:
        return sum(term.kind in plain for term in terms(tokens(message.text))) == 1
    before = terms(tokens(message.text[max(0, mention.start - 40) : mention.start]))
    label = next((term for term in reversed(before) if term.kind not in ("be", "det")), None)
    return bool(label and label.kind in ("thing", "word", "generic", "people") and stem(label.text) in profile.labels)
