"""A message taken apart by who wrote what. Nothing is thrown away: what is not the writer's own words is set aside."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from judgement.mail import notices, signatures
from judgement.mail.forms import read_form
from shared.text.normalize import fold
from shared.text.plain import HIDDEN, PICTURE

LONGEST_REMEMBERED = 21_000
_WROTE = r"(escribio|wrote|escreveu|a ecrit|ha scritto|schrieb.{0,80}|schreef.{0,80}) ?:$"
_ATTRIBUTION = re.compile(rf"(el|on|em|am|le|il|op) .{{3,300}}{_WROTE}|.{{0,200}}[\d@].{{0,100}} {_WROTE}")
_DATE_AND_ADDRESS = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b.{0,100}<\S+@\S+ ?>:?$")
_DIVIDER = re.compile(
    r"[-_ ]*(mensaje (original|reenviado)|mensagem (original|encaminhada)|original message|forwarded message"
    r"|inicio del mensaje reenviado|begin forwarded message|reply message|ursprungliche nachricht)[-_: ]*$"
)
_INLINE_PICTURE = re.compile(r"\[cid:[\w.@-]{1,120}\]")  # What Outlook's plain text shows for a logo.
_FROM = re.compile(r"\*?(de|from|von) ?:")
_MAIL_FIELD = re.compile(
    r"\*?(de|from|von|enviad[oa]( el| em)?|sent|fecha|date|data|para|to|cc|reply-to|gesendet|an|importan(ce|cia)"
    r"|(?P<subject>asunto|assunto|subject|betreff)) ?:"
)
_CLOSING = re.compile(rf"({signatures.CLOSINGS})[ ,.!:]*$|(--+|__+)$")
_INLINE_CLOSING = re.compile(
    rf"(?:(?<=[.!?]) |^)((?i:{signatures.CLOSINGS})(?:[,.](?= [A-ZÁÉÍÓÚÑ])|[,.!]?$))", re.MULTILINE
)
_THANKS = re.compile(r"gracias|thank|obrigad")
_GREETING = re.compile(r"\W*(hola|buen[oa]?s?|estimad\w+|hi|hello|dear|good|ola|bom|boa)\b")
_NAME = re.compile(r"(?:[A-ZÁÉÍÓÚÑ][a-záéíóúñü]*\.? (?:de |del |la )*){1,3}[A-ZÁÉÍÓÚÑ][a-záéíóúñü]+(?:$| ?[|·,–—-] )")
_CONTACT = re.compile(r"\b(tel|telefono|ext|extension|anexo|cel|movil|phone|mobile)\b\W{0,4}\d| \| |\w@\w|www\.")
# A line below a farewell that still says something is a postscript, not a signature.
_SENTENCE = re.compile(
    r"^(p\.? ?[ds]\b|ah\b|ojo|nota\b|y |and |btw|pendiente|otr[oa]\b)"
    r"|(?<![\w.@/-])(no|ni|sin|ya|es|son|esta|estan|era|tambien|ademas|tampoco|favor|necesit\w+|"
    r"quier\w+|pued\w+|podri\w+|siguen?|falla\w*|funciona|olvid\w+|cierto|me|nos|que|"
    r"(instal|revis|cambi|arregl|traig|mand|envi|configur|cancel)en\w*|"
    r"not|is|it|it's|are|also|please|need\w*|can|can't|could|don't|doesn't|won't|still|works|i|we)\b(?!\.? ?\d)|\?"
)
_ABOUT_THIS_MAIL = re.compile(r"\b((este|el presente|this) (correo|mensaje|e-?mail|message)|sus (derechos|datos))\b")


class Parts(NamedTuple):
    own: str
    quoted: tuple[str, ...] = ()
    """Each mail that it quotes or forwards, without the header."""
    subjects: tuple[str, ...] = ()
    """Those mails' subjects, and any other free text of their headers."""
    signature: tuple[str, ...] = ()
    card: frozenset[str] = frozenset()
    """The signature's lines that stand in one block below a full name, and read as a job, a place or a slogan might."""
    notices: tuple[str, ...] = ()
    """The sentences of banners and footers."""
    faint: tuple[str, ...] = ()
    """Hidden or struck-out lines, and sentences that stand in a footer but do not belong there."""
    declined: tuple[str, ...] = ()
    """A form's options that were not chosen."""
    dated: bool = False
    """A header shows the quoted text to be an earlier mail, and not just an indented paragraph."""
    postscript: str = ""
    """The lines of `own` that stand below the writer's sign-off."""


def split(text: str) -> Parts:
    """Takes time in proportion to the length of `text`."""
    # Judging one case asks for the same few texts many times.
    return _remembered(text) if len(text) <= LONGEST_REMEMBERED else _split(text)


def _split(text: str) -> Parts:
    lines = [_INLINE_PICTURE.sub("", line.replace(PICTURE, "")).strip() for line in text.splitlines()]
    hidden = [line.partition(HIDDEN)[2].strip() for line in lines if line.lstrip("> ").startswith(HIDDEN)]
    written, mails, subjects, dated = _without_quotes(
        [line for line in lines if not line.lstrip("> ").startswith(HIDDEN)]
    )
    form = read_form(written)
    body = _Body()
    body.read([piece for line in form.lines for piece in _cut_at_closings(line)])
    return Parts(
        own="\n".join(filter(None, body.own)),
        quoted=tuple(filter(None, ("\n".join(mail).strip() for mail in mails))),
        subjects=tuple(subjects),
        signature=tuple(filter(None, body.signature)),
        card=frozenset(body.card),
        notices=tuple(body.notices),
        faint=tuple(filter(None, (*hidden, *form.unclear, *body.strays))),
        declined=tuple(filter(None, form.declined)),
        dated=dated,
        postscript="\n".join(body.postscript),
    )


_remembered = lru_cache(maxsize=64)(_split)


def _cut_at_closings(line: str) -> list[str]:
    """One line may hold a farewell and a signature too, as in "No imprime. Gracias, Ana"."""
    return _INLINE_CLOSING.sub("\n\\1\n", line).strip().split("\n")


def _without_quotes(lines: list[str]) -> tuple[list[str], list[list[str]], list[str], bool]:
    """The writer's lines, each quoted mail's lines, their subjects, and whether any had a header."""
    bare = [line.lstrip("> ") for line in lines]
    folded = [fold(line[:600]) for line in bare]
    written: list[str] = []
    mails: list[list[str]] = [[]]
    subjects: list[str] = []
    in_mail = in_header = False
    resume = 0
    for at, (line, plain) in enumerate(zip(lines, folded, strict=True)):
        if at < resume:
            continue
        if length := _header_length(folded[at : at + 8], in_header=in_header):
            resume, in_header = at + length, True
            mails.append([])
            in_mail = in_mail or not _is_marked(line, lines[resume : resume + 5])
        elif in_header and (header := _MAIL_FIELD.match(plain)):
            if header["subject"]:
                subjects.append(bare[at].partition(":")[2].strip("* "))
        elif in_header and plain and _header_goes_on(folded[at + 1 : at + 4]):
            subjects.append(bare[at])  # The wrapped end of a field.
        elif in_mail or line.startswith(">"):
            mails[-1].append(bare[at])
            in_header = in_header and (not plain or "@" in plain)
        else:
            written.append(line)
            in_header = in_header and not plain
    return written, mails, subjects, len(mails) > 1


def _is_marked(header: str, below: list[str]) -> bool:
    """Whether `>` marks this quotation. If so, unmarked lines after it are the writer's own again."""
    return header.startswith(">") or next(filter(None, below), "").startswith(">")


def _header_goes_on(lines: list[str]) -> bool:
    following = next(filter(None, lines), "")
    return bool(_MAIL_FIELD.match(following)) and not _FROM.match(following)


def _header_length(lines: list[str], *, in_header: bool) -> int:
    """How many of these lines announce a quoted mail. Mail programs wrap an attribution over as many as three."""
    first = lines[0]
    if not first:
        return 0
    if _DIVIDER.match(first) or _ATTRIBUTION.match(first) or _DATE_AND_ADDRESS.match(first):
        return 1
    if _FROM.match(first) and not in_header:
        return int(any(map(_MAIL_FIELD.match, list(filter(None, lines[1:]))[:2])))
    if not re.match(r"(el|on|em|am|le) .*(\d:\d\d|\b(19|20)\d\d\b|\d/\d)", first) or re.search(r"\w{5}[.!?]$", first):
        return 0
    for length in (2, 3):
        wrapped = lines[:length]
        if not wrapped[-1] or (_ATTRIBUTION.match(wrapped[-1]) and re.match(r"(el|on|em|am|le) ", wrapped[-1])):
            break
        if _ATTRIBUTION.match(" ".join(wrapped)):
            return length
    return 0


@dataclass
class _Body:
    """Sorts the lines that are not quoted."""

    own: list[str] = field(default_factory=list)
    signature: list[str] = field(default_factory=list)
    card: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    postscript: list[str] = field(default_factory=list)
    _has_signed_off: bool = False
    """With a name or a farewell. People go on writing after a mere "gracias"."""
    _in_signature: bool = False
    _in_card: bool = False
    _in_notice: bool = False
    _has_begun: bool = False
    """The writer is past the greeting, so a "gracias" now closes the message."""
    _said_something: bool = False

    def read(self, lines: list[str]) -> None:
        lines = [line.strip() for line in lines]
        folded = [fold(line[:600]) for line in lines]
        for at, (line, plain) in enumerate(zip(lines, folded, strict=True)):
            if not line:
                self._in_notice = False
                self._in_card = self._in_card and not _is_a_gap(lines, at)
            elif notices.is_banner(line):
                self._add_notice(line, self.strays if self._in_signature else self.own)
            elif self._is_in_footer(line, plain):
                self._add_notice(line, self.strays)
            else:
                self._in_notice = False
                self._add_written(line, plain, ahead=list(filter(None, folded[at + 1 : at + 6])))

    def _is_in_footer(self, line: str, plain: str) -> bool:
        if self._in_notice and (line[:1].islower() or all(map(notices.is_small_print, notices.sentences(line)))):
            return True
        return notices.is_footer(line) or (self._in_signature and bool(_ABOUT_THIS_MAIL.search(plain)))

    def _add_written(self, line: str, plain: str, ahead: list[str]) -> None:
        """Adds a line that is no notice to the signature or to the writer's own words."""
        if self._has_begun and _CLOSING.match(plain):
            self._in_signature = True
            self._has_signed_off = self._has_signed_off or not _THANKS.search(plain)
        elif self._in_card and signatures.fits_a_card(line):
            self.signature.append(line)
            self.card.append(line)
        elif self._in_signature and not _is_postscript(line, plain):
            self._add_signature(line)
        elif self._said_something and _opens_signature(line, plain, ahead):
            self._in_signature = True
            self._add_signature(line)
        else:
            self._add_own(line, plain)

    def _add_signature(self, line: str) -> None:
        if not self.signature and signatures.is_full_name(line):
            self._in_card = True
            self.card.append(line)
        self.signature.append(line)
        self._has_signed_off = True

    def _add_own(self, line: str, plain: str) -> None:
        self._in_card = False
        self.own.append(line)
        if self._has_signed_off:
            self.postscript.append(line)
        if len(plain.split()) > 2 or any(map(str.isdigit, plain)):
            self._said_something = True
        if self._said_something or not (_GREETING.match(plain) or _CLOSING.match(plain)):
            self._has_begun = True

    def _add_notice(self, line: str, others: list[str]) -> None:
        """Adds the small print of `line` to the notices, and its other sentences to `others`."""
        self._in_notice = True
        for sentence in notices.sentences(line):
            (self.notices if notices.is_small_print(sentence) else others).append(sentence)


def _is_a_gap(lines: list[str], at: int) -> bool:
    """Whether the empty line at `at` ends a block. HTML paragraphs put one after every line."""
    return at >= 2 and bool(lines[at - 1] and lines[at - 2])


def _is_postscript(line: str, plain: str) -> bool:
    return bool(_SENTENCE.search(plain)) and not signatures.is_slogan(line)


def _opens_signature(line: str, plain: str, ahead: list[str]) -> bool:
    """A person's name, with contact details or a few short lines below it."""
    if not _NAME.match(line) or _SENTENCE.search(plain):
        return False
    return any(map(_CONTACT.search, [plain, *ahead])) or (bool(ahead) and not any(map(_SENTENCE.search, ahead)))
