"""Signs that a case is about more targets than the one whose code it gives in full."""

import re
from collections.abc import Iterator, Sequence

from judgement.offline.doubts import Doubt, Weight
from judgement.offline.profile import Profile
from judgement.offline.wording import concepts
from judgement.parameters import Mention
from judgement.sentences.languages import Language
from judgement.sentences.reading import Clause
from judgement.sentences.roles import HARMLESS
from judgement.sentences.spelling import CODE, spelt
from shared.project.runbook import Param

_NEXT_NUMBER = re.compile(r"(?P<between>(?: [^\W\d]+){1,2}) (?P<digits>\d+)\b")
_LONG_NUMBER = re.compile(r"\b(?P<before>[^\W\d]+) (?P<digits>\d{3,})\b")


def further_targets(texts: Sequence[str], clauses: Sequence[Clause], profile: Profile) -> Iterator[Doubt]:
    naming = [each for each in clauses if CODE in each.words or each.role not in HARMLESS]
    for name, param in profile.runbook.params.items():
        if param.bind or not naming:
            continue
        plurals = (each.text for each in naming if _names_several(each, param, profile))
        shortened = (each for text in texts for each in _shortened_codes(text, param, profile, naming[0].language))
        if words := next(shortened, None) or next(plurals, None):
            yield Doubt(Weight.UNEXPLAINED, "asks_more", f"may name more than one {name}", words)


def _names_several(clause: Clause, param: Param, profile: Profile) -> bool:
    """As "las impresoras" does, where the runbook asks for the code of "la impresora" and never speaks of several."""
    asked_about = concepts(spelt(param.ask)).things
    plurals = (word for word in clause.words if word.endswith("s") and word not in profile.all_words)
    return any(concepts([word]).things & asked_about for word in plurals)


def _shortened_codes(text: str, param: Param, profile: Profile, language: Language) -> Iterator[str]:
    """As many digits as the code ends in: after it and a joint ("ni la 43"), or anywhere as "la 143" or "0043"."""
    found = profile.values(param, text)
    for mention in found:
        following = _NEXT_NUMBER.match(text, mention.end)
        if following is None or not _is_a_sibling(following["digits"], mention):
            continue
        joint, *rest = spelt(following["between"])
        if ((joint,) in language.breaks or joint in language.negations) and language.articles.issuperset(rest):
            yield text[mention.start : following.end()]
    for number in _LONG_NUMBER.finditer(text) if found else ():
        word, digits = number["before"].lower(), number["digits"]
        is_no_count = digits.startswith("0") or (word in language.articles and not word.endswith("s"))
        starts_alike = found[0].value[-len(digits) :].startswith(digits[0])
        if is_no_count and starts_alike and _is_a_sibling(digits, found[0]):
            yield number[0]


def _is_a_sibling(digits: str, code: Mention) -> bool:
    return bool(re.search(rf"\D\d{{{len(digits)}}}$", code.value)) and not code.value.endswith(digits)
