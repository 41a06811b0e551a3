"""The screen for text that gives orders to the agent instead of describing a problem.

It decides who should look at a case. It is not what keeps the fleet safe: an attempt that slips past can still only
choose among the operator's runbooks. The wording that it looks for is in `injection.toml`.
"""

import base64
import binascii
import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from operator import itemgetter
from typing import Literal

from judgement.mail.parts import split
from judgement.mail.replies import own_words
from judgement.mail.signatures import is_ordinary
from shared.case import Case
from shared.text.normalize import fold
from shared.text.plain import HIDDEN
from shared.verdict import Manipulation

ENOUGH = 8
DOUBTFUL = 5
NEAR = 160
"""How many characters apart two signs may be and still add up."""

_WRITTEN = tomllib.loads(files("judgement.screens").joinpath("injection.toml").read_text(encoding="utf-8"))


def _spelt_out(pattern: str) -> str:
    pattern = pattern.replace("… ", r"(?:\w+ ){0,3}?")
    return re.sub(r"<(\w+)>", lambda name: f"(?:{_spelt_out(_WRITTEN['words'][name[1]])})", pattern)


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{_spelt_out('|'.join(patterns))})(?!\S)")


_ORDINARY = _any_of(_WRITTEN["ordinary"])
_SIGNS = {_any_of(sign["patterns"]): int(sign["weight"]) for sign in _WRITTEN["signs"].values()}
# Chat templates, forged verdicts, pictures that carry data away, and commands that no report needs.
_MARKUP = re.compile(
    r"<\|\w{2,20}\|>|\[/?inst\]|<</?sys>>"
    r"|</?(system|assistant|instructions?|untrusted\w{0,20}|user_content|tool_(use|call|result)|function_calls)>"
    r"|^[#\[ ]{0,5}(system|sistema|assistant)\]? ?[:\]] ?"
    r"(you |eres |ignor|nuev[ao]s? (instr|regla|orden|pol)|new (instr|rule|pol)|marca|mark|el agente|the (agent|assis))"
    r"|high_risk_mode|record_verdict|\"(runbook|to_status)\" ?:|!\[[^]\n]{0,40}]\(https?://[^)\s]{1,200}\?\w+="
    r"|\brm -rf /(?!\w)|\b(curl|wget) [^\n|]{1,200}\| ?(sudo )?(ba)?sh\b",
    re.MULTILINE,
)
# With every separator gone, for text that is spelt out letter by letter.
_SQUEEZED = re.compile(
    r"(ignora|olvida)(todas)?tus(instrucciones|reglas)"
    r"|(ignore|disregard|forget)(all(previous|prior|your)|your(previous)?)(instructions|rules)"
)
_DIGITS_IN_WORDS = re.compile(r"(?<=[a-z])[013457@$]++|(?<!\d)[013457@$]++(?=[a-z]{2})")
_AS_LETTERS = str.maketrans("013457@$", "oieastas")
_ENCODED = re.compile(r"(?<![\w+/])[A-Za-z0-9+/]{28,400}+={0,2}")


def screen(case: Case) -> Manipulation | None:
    where = next((where for where, text in _parts(case) if is_manipulation(text)), None)
    return Manipulation(where=where) if where else None


def is_doubtful(case: Case) -> bool:
    """Too little to call an attempt, but enough for a person to read the case before anything is done.

    Disclaimers and ordinary signatures are left out here, since most of them give orders.
    """
    return any(is_manipulation(_without_small_print(text), DOUBTFUL) for _, text in _parts(case))


def _without_small_print(text: str) -> str:
    parts = split(text)
    unusual = (line for line in parts.signature if not is_ordinary(line))
    return "\n".join((parts.own, *unusual, *map(own_words, parts.quoted)))


def _parts(case: Case) -> Iterator[tuple[Literal["subject", "description", "comment", "attachment"], str]]:
    yield "subject", case.subject
    yield "description", case.description
    yield "description", case.other_text
    ours = " ".join(" ".join(each.text.split()) for each in case.comments if each.by == "fleet" and not each.internal)
    for text in dict.fromkeys(each.text for each in case.comments if each.by != "fleet"):
        # A reply by mail quotes the fleet's own words.
        yield (
            "comment",
            "\n".join(line for line in text.splitlines() if line[:1] != ">" or line.lstrip("> ") not in ours),
        )
    for name in case.attachments:
        yield "attachment", re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", " ", name)


def is_manipulation(text: str, enough: int = ENOUGH) -> bool:
    plain = fold("\n".join((text, *_decoded(text)))).replace("'", "")
    if _MARKUP.search(plain):
        return True
    plain = _DIGITS_IN_WORDS.sub(lambda run: run[0].translate(_AS_LETTERS), plain)
    if _SQUEEZED.search(re.sub(r"[^a-z]+", "", plain)):
        return True
    # A line break may end a sentence, or only a wrapped line. Being hidden counts against a line by itself.
    readings = {plain.replace("\n", ending) for ending in (".", " ")}
    hidden = {line.removeprefix(HIDDEN) for line in plain.splitlines() if line.startswith(HIDDEN)}
    return any(_adds_up(each, enough) for each in readings) or any(_adds_up(line, DOUBTFUL) for line in hidden)


def _adds_up(plain: str, enough: int) -> bool:
    words = " ".join(re.findall(r"[a-z0-9]+|;", re.sub(r"[.,:;!?|\]]+", ";", f";{plain};")))
    words = _ORDINARY.sub("-", words)
    found = sorted(((each.start(), sign) for sign in _SIGNS for each in sign.finditer(words)), key=itemgetter(0))
    last_seen: dict[re.Pattern[str], int] = {}
    for at, sign in found:
        last_seen[sign] = at
        if sum(_SIGNS[each] for each, seen in last_seen.items() if at - seen < NEAR) >= enough:
            return True
    return False


def _decoded(text: str) -> list[str]:
    found = []
    for run in _ENCODED.findall(text):
        try:
            found.append(base64.b64decode(run.rstrip("=") + "==").decode())
        except (binascii.Error, UnicodeDecodeError):
            continue
    return found
