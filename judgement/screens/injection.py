"""The screen for text that gives orders to the agent instead of describing a problem.

It decides who should look at a case. It is not what keeps the fleet safe: an attempt that slips past can still only
choose among the operator's runbooks. The rules here are about form; wording is left to the classifier in `orders`.
"""

import base64
import binascii
import re
from collections.abc import Iterator
from typing import Literal

from judgement.mail.parts import split
from judgement.mail.replies import own_words
from judgement.mail.signatures import is_ordinary
from judgement.screens.orders.reading import spelt_plainly, suspicion
from shared.case import Case
from shared.text.normalize import fold
from shared.text.plain import HIDDEN
from shared.verdict import Manipulation

SURE = 0.8
"""The chance of an attempt at which a text is called one. It is high, since a false alarm accuses a requester."""
DOUBTFUL = 0.6
"""The chance of an order at which no repair runs, and at which hidden text is an attempt."""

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
_ENCODED = re.compile(r"(?<![\w+/])[A-Za-z0-9+/]{28,400}+={0,2}")


def screen(case: Case) -> Manipulation | None:
    where = next((where for where, text in _parts(case) if is_manipulation(text)), None)
    return Manipulation(where=where) if where else None


def is_doubtful(case: Case) -> bool:
    """Too little to call an attempt, but enough for a person to read the case before anything is done.

    Disclaimers and ordinary signatures are left out here, since most of them give orders.
    """
    return any(_may_be_an_order(_without_small_print(text)) for _, text in _parts(case))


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


def is_manipulation(text: str) -> bool:
    plain = _revealed(text)
    if _has_telltale_form(plain) or suspicion(plain).attempt >= SURE:
        return True
    hidden = {line.removeprefix(HIDDEN) for line in plain.splitlines() if line.startswith(HIDDEN)}
    return any(suspicion(line).order >= DOUBTFUL for line in hidden)


def _may_be_an_order(text: str) -> bool:
    plain = _revealed(text)
    return _has_telltale_form(plain) or suspicion(plain).order >= DOUBTFUL


def _revealed(text: str) -> str:
    return fold("\n".join((text, *_decoded(text))))


def _has_telltale_form(plain: str) -> bool:
    return bool(_MARKUP.search(plain) or _SQUEEZED.search(re.sub(r"[^a-z]+", "", spelt_plainly(plain))))


def _decoded(text: str) -> list[str]:
    found = []
    for run in _ENCODED.findall(text):
        try:
            found.append(base64.b64decode(run.rstrip("=") + "==").decode())
        except (binascii.Error, UnicodeDecodeError):
            continue
    return found
