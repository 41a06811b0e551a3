"""A case sorted by who said what. Only the requester's own words can start a repair, and anything can stop one."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from judgement.mail.notices import sentences
from judgement.mail.parts import Parts, split
from judgement.mail.replies import is_automatic, says_only_away
from judgement.mail.signatures import is_ordinary
from shared.case import Case, Comment
from shared.text.normalize import fold

DEEPEST_QUOTE = 3
_GATEWAY_TAG = re.compile(r"^\s*\[ext(?:ern[oa]l?)?]\s*", re.IGNORECASE)
_FORWARD = re.compile(r"\W*(?:\w+\] *)?(?:re *: *)*(?:rv|fwd?|enc|reenv\w*) *:", re.IGNORECASE)
_GREETING = r"(hola|buen[oa]s( dias| tardes)?|hi|hello|ola|gracias|thanks|saludos)\W*"
_POINTER = (
    r"((te|les?|mis?|las?|my|see|ver|vea|please|respond\w+|respuestas?|contesto|answer\w*|repl\w+|va|esta|mas)\W+)*"
    r"((abajo|debajo|entre lineas|en (rojo|azul|negrita)|below|inline|in (red|blue|bold)|abaixo)\W*)+"
)
_INITIALS = re.compile(r"^\[[A-ZÁÉÍÓÚÑ][^\W\d]*(?: [A-ZÁÉÍÓÚÑ][^\W\d]*){0,2}\] *")
"""Outlook puts the writer's name before what they type into a quotation."""
_NO_ANSWER = re.compile(f"({_GREETING})*({_POINTER})?({_GREETING})*")

Kind = Literal[
    "signature",
    "quote",
    "earlier_mail",
    "desk_mail",
    "heading",
    "other",
    "staff",
    "field",
    "faint",
    "declined",
    "notice",
    "monitor",
]
"""A `quote` has no header, so it may be as new as the message. A `desk_mail` holds words of the case's own thread,
inside whatever the desk's template adds. A `heading` is another mail's subject, and a `field` is one value of
the desk's form. A `monitor` is an internal note by some program."""


class Message(NamedTuple):
    part: Literal["subject", "description", "comment"]
    text: str
    quoted: str = ""
    inline: bool = False
    """It was typed inside a quotation of the fleet's words."""
    postscript: str = ""
    """The lines of `text` that stand below the writer's sign-off."""


class Aside(NamedTuple):
    """Text of the case that is not the requester's own words."""

    kind: Kind
    text: str
    in_card: bool = False
    """It stands where a signature gives its writer's job and address."""


class Sorted(NamedTuple):
    messages: list[Message]
    """The subject, the description, and then the requester's comments, oldest first."""
    asides: list[Aside]
    """Without what only repeats the thread."""


def messages(case: Case) -> list[Message]:
    return sort(case).messages


def sort(case: Case, *, after: int | None = None) -> Sorted:
    """With `after`, the comments up to that position and the description add no asides."""
    forwarded = bool(_FORWARD.match(case.subject))
    description = split(case.description)
    said = [
        Message("subject", "" if forwarded else _GATEWAY_TAG.sub("", case.subject)),
        Message("description", description.own, "\n".join(description.quoted), postscript=description.postscript),
    ]
    asides = [Aside("heading", case.subject)] * forwarded + list(_asides(description, _Thread()))
    asides += _each("field", case.other_text.splitlines())
    thread, ours = _Thread(), _Thread()
    thread.add(case.subject, case.description)
    for at, comment in enumerate(case.comments):
        if comment.by == "fleet":
            ours.add(comment.text)
            if comment.may_be_monitor:
                asides.append(Aside("monitor" if comment.internal else "notice", comment.text))
        elif not comment.internal:
            message, more = _comment(comment, thread, ours)
            said += [message] if message else []
            asides += more
        if not comment.internal or comment.by == "fleet":
            thread.add(comment.text)
        if at == after:
            asides = []
    return Sorted(said, list(dict.fromkeys(each for each in asides if each.text)))


def without_strangers(case: Case) -> Case:
    """The case with no comment taken for the requester's unless the desk shows that it is."""
    comments = tuple(each.model_copy(update={"may_be_requester": False}) for each in case.comments)
    return case.model_copy(update={"comments": comments})


def staff_remarks(case: Case) -> list[str]:
    """What technicians wrote in public."""
    parts = [split(each.text) for each in case.comments if each.by == "technician" and not each.internal]
    return ["\n".join((each.own, *(line for line in each.signature if not is_ordinary(line)))) for each in parts]


class _Thread:
    """What has been written so far, to know it again in a quotation however that was wrapped."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._words = ""

    def add(self, *texts: str) -> None:
        self._texts += texts

    def holds(self, sentence: str, *, least_words: int = 0) -> bool:
        self._words += "".join(map(_words, self._texts))  # Only now, since most threads quote nothing.
        self._texts = []
        wanted = _words(sentence)
        return len(wanted.split()) >= least_words and wanted in self._words

    def __bool__(self) -> bool:
        return bool(self._texts or self._words)

    def is_quoted_in(self, text: str) -> bool:
        return any(self.holds(each, least_words=3) for line in text.splitlines() for each in sentences(line))

    def without_echoes(self, text: str) -> str:
        """As when a technician passes the fleet's question on."""
        return self.news_in(text) if self.is_quoted_in(text) else text

    def news_in(self, text: str) -> str:
        lines = (" ".join(each for each in sentences(line) if not self.holds(each)) for line in text.splitlines())
        return "\n".join(filter(None, lines))


def _words(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z0-9]+', fold(text)))} "


def _comment(comment: Comment, thread: _Thread, ours: _Thread) -> tuple[Message | None, list[Aside]]:
    if is_automatic(comment.text):
        return None, [Aside("notice", comment.text)]
    parts = split(comment.text)
    if comment.by == "technician":
        return None, [Aside("staff", each) for each in (parts.own, *parts.signature)]
    # Where the desk does not show who answered the fleet, it was most likely the one who was asked.
    if comment.by == "other" and not (comment.may_be_requester and ours):
        return None, [Aside("other", ours.without_echoes(parts.own)), *_asides(parts, thread)]
    own = _without_absence(ours.without_echoes(parts.own) if comment.by == "other" else parts.own)
    if parts.quoted and _leaves_it_to_the_quote(own):
        answer, rest = _answer_inside(parts.quoted[0], thread, ours)
        if answer:
            around = parts._replace(quoted=(rest, *parts.quoted[1:]))
            return Message("comment", answer, inline=True), list(_asides(around, thread))
    return Message("comment", own, postscript=_without_absence(parts.postscript)), list(_asides(parts, thread))


def _without_absence(text: str) -> str:
    lines = (" ".join(filter(None, map(_before_absence, sentences(line)))) for line in text.splitlines())
    return "\n".join(filter(None, lines))


def _before_absence(sentence: str) -> str:
    """`sentence`, less an ending that says only that its writer is away."""
    if says_only_away(sentence):
        return ""
    start, _, ending = sentence.partition(", ")
    return f"{start}." if says_only_away(ending) else sentence


def _leaves_it_to_the_quote(own: str) -> bool:
    """Nothing above the quotation but a greeting, or a few words such as "respondo abajo"."""
    return len(own) < 120 and bool(_NO_ANSWER.fullmatch(fold(own)))


def _answer_inside(mail: str, thread: _Thread, ours: _Thread) -> tuple[str, str]:
    """What was typed after the fleet's words in a quotation of them, and the rest of that quotation."""
    lines = mail.splitlines()
    start = next((at for at, line in enumerate(lines) if ours.is_quoted_in(line)), len(lines))
    below = split(thread.news_in("\n".join(lines[start:])))
    # An answer typed below the desk's own farewell looks like a part of its signature.
    typed = [line for line in below.signature if not is_ordinary(line) or _is_a_code(line)]
    answer = [_INITIALS.sub("", line) for line in below.own.splitlines() if not _is_sign_off(line)] + typed
    signed = [line for line in below.signature if line not in typed]
    echoed = [each for line in lines[start : start + 1] for each in sentences(line) if ours.holds(each)]
    rest = [*lines[:start], *echoed, *below.notices, *below.faint, *signed]
    return _without_absence("\n".join(answer)), "\n".join(rest)


def _is_a_code(line: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]+[ _-]?\d+\.?", line))


def _is_sign_off(line: str) -> bool:
    return is_ordinary(line) and not any(map(str.isdigit, line)) and (len(line.split()) > 1 or line.endswith(","))


def _asides(parts: Parts, thread: _Thread, depth: int = 0) -> Iterator[Aside]:
    yield from (Aside("signature", line, in_card=line in parts.card) for line in parts.signature)
    yield from _each("notice", parts.notices)
    yield from _each("declined", parts.declined)
    yield from _each("heading", (each for each in parts.subjects if not thread.holds(each.rpartition(":")[2])))
    # Text that is styled out of sight also stays among the writer's own lines.
    yield from _each("faint", (line for line in parts.faint if line not in parts.own))
    for mail in parts.quoted:
        kind: Kind = "desk_mail" if thread.is_quoted_in(mail) else "earlier_mail" if parts.dated else "quote"
        news = thread.news_in(mail)
        if depth == DEEPEST_QUOTE:
            yield Aside(kind, news)
        else:
            inner = split(news)
            yield Aside(kind, inner.own)
            yield from _asides(inner, thread, depth + 1)


def _each(kind: Kind, texts: Iterable[str]) -> Iterator[Aside]:
    return (Aside(kind, text) for text in texts)
