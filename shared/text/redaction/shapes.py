"""Secrets that show by their own shape, or by the key that a program files them under."""

import re
from collections.abc import Iterator

from shared.text.redaction.words import PASSWORD, REDACTED, Span

# Each pattern's `secret` group is what goes.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(?i)\b(?:bearer|authorization: ?basic) (?P<secret>(?=[a-z]*+[\d._~+/=-])[\w.~+/=-]{8,}+)",
        r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*+)",
        r"(?<![\w-])(?P<secret>(?:kma_|sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hvs\."
        r"|AIza)[\w-]{12,}+)",
        r"\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16})\b",
        r"://[^\s:/@]{0,100}+:(?P<secret>[^\s/]{1,200})@",
        r"(?i)(?:token|secret|api[_-]?key|password|passwd|pwd|[_?&]pass|[_?&]key|[?&]sig)[\"']? ?=[ \"']{0,2}"
        r"(?P<secret>[^\s&\"']++)",
        r"(?i)\b(?:api-key|auth-token|cookie): ?(?P<secret>[^\s\"']{8,}+)",
        # BitLocker's recovery password, and FileVault's key, Microsoft's recovery code or a licence.
        r"(?<![\w-])(?P<secret>\d{6}(?:[ -]{0,3}+\n?\d{6}){7})(?!\d)",
        r"(?<![\w-])(?=[\d-]{0,29}+[A-Z])(?P<secret>[A-Z\d]{4}(?:-[A-Z\d]{4}){5,7}|[A-Z\d]{5}(?:-[A-Z\d]{5}){4})(?![\w-])",
        r"(?i)\b(?:cvv2?|cvc|otp|c[oó]digo de (?:seguridad|verificaci[oó]n|acceso)|(?:security|verification) code)\b"
        r"[^\d\n]{0,20}+(?P<secret>\d{3,8})\b",
        r"\b(?P<secret>[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4})(?: ?\d{4}){3,6}(?: ?\d{1,3})?)\b",
        r"(?<!\S)(?P<secret>[A-Z][A-Za-z]{1,20}+@\d{2,8}+[!#$%&*]?)(?![\w-]|\.\w)",
        # Capitals, small letters, a digit and a sign: a password wherever it stands.
        r"(?<![^\s\"'(«“])(?!(?i:office|windows|win|excel|word|outlook)\d++[!?.]*+(?!\S))"
        r"(?=[^\sA-Z]{0,40}+[A-Z])(?=[^\sa-z]{0,40}+[a-z])(?=[^\s\d]{0,40}+\d)(?=[^\s!#$%&*]{1,40}+[!#$%&*])"
        r"(?![A-Za-z]{2,8}-\d++!*+(?!\S))(?P<secret>[\w!#$%&*+-]{8,40}+)(?![^\s.,;)\"'»”])",
    )
]
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*+(?:-----END [A-Z ]{0,30}-----)?")
_CARD = re.compile(r"(?<![\w-])[2-6]\d{3}(?:[ .-]?\d{4}[ .-]?\d{4}[ .-]?\d{4}(?:\d{3})?|[ -]?\d{6}[ -]?\d{4,5})(?!\d)")

_KEY = rf"(?:{PASSWORD}|pass_?phrase|token|secreto?|key|(?<![a-z])(?:pass|pw|pin)|(?:recovery|backup)_?codes?)"
_KEY_ENDING = r"(?:[_-]?(?:new|old|temp|hash|plain|text|value|nueva|temporal|inicial|nova|\d))?"
_NOTHING = r"(?!(?:true|false|null|none|yes|no)\b)"
# JSON, also within a JSON string, and Python's and PHP's dumps; XML; and the one-word keys of YAML and PowerShell.
_KEYED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""{_KEY}{_KEY_ENDING}["']\s{{0,9}}+(?::|=>)\s{{0,9}}+(?P<q>["'])(?P<secret>(?:\\.|(?!(?P=q))[^\\\n]){{1,500}}+)""",
        rf"""{_KEY}{_KEY_ENDING}\\+": ?\\+"(?P<secret>[^"\n]{{1,500}}?)\\+\"""",
        rf"""{_KEY}{_KEY_ENDING}["']: ?(?:\[(?!redacted\]))?(?P<secret>(?<!\[)\d++|(?<=\[)[^\[\]{{}}]{{1,2000}}+)""",
        rf"<[\w:]{{0,40}}?{_KEY}{_KEY_ENDING}>(?P<secret>[^<\n]{{1,500}}+)</",
        rf"(?:(?<=\w)(?:{PASSWORD}|_secret|_token){_KEY_ENDING}) {{0,40}}+: {{0,9}}+{_NOTHING}(?P<secret>[^\s\"']\S*+)",
        rf"(?:{PASSWORD}|secret|token) ?= ?(?P<q>[\"'])(?P<secret>[^\"'\n]{{1,200}}+)(?P=q)",
    )
]

_RECOVERY = re.compile(
    r"(?i)\b(?:(?:recovery|backup|back-up|emergency|scratch|one-time|2fa|mfa) (?:verification )?(?:keys?|codes?)"
    r"|(?:c[oó]digos?|claves?|llaves?|chaves?) de (?:recupera\w+|respaldo|reserva|backup|emerg[eê]ncia|un solo uso)"
    r"|c[oó]digos de (?:seguridad|seguran[çc]a|verifica\w+))\b"
)
# Eight or more letters and digits, in groups or not, with a digit among the first.
_CODE = r"(?:\d{4} \d{4}(?: \d{4})*+|(?=[A-Za-z-]{0,12}+\d)(?=[\w-]{8})[A-Za-z\d]{4,}+(?:-[A-Za-z\d]{4,}+)*+)(?![\w@-])"
_FIRST_CODE = re.compile(rf"(?<![\w@./-])(?P<secret>{_CODE})")
_NEXT_CODE = re.compile(
    rf"(?:[\s,;|*•>☐-]|\d{{1,2}}[.)]\s|\b(?:y|e|and)\b){{1,20}}+(?P<secret>{_CODE}|[a-z]{{4,5}}-[a-z]{{4,5}}\b)"
)
_NOT_A_CODE = re.compile(r"[A-Za-z]{2,8}-\d{1,6}|(?:19|20)\d\d-\d{6}|(?i:office|windows)\d+")
RECOVERY_REACH = 120


def find(text: str) -> Iterator[Span]:
    for shape in (*_SHAPES, *_KEYED):
        yield from (found.span("secret") for found in shape.finditer(text) if found["secret"] != REDACTED)
    yield from (found.span() for found in _CARD.finditer(text) if _passes_luhn(found[0]))
    yield from find_blocks(text)


def find_blocks(text: str) -> Iterator[Span]:
    """Those that may run over any number of lines."""
    yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    yield from _recovery_codes(text)


def _recovery_codes(text: str) -> Iterator[Span]:
    """The whole list that follows a mention of them."""
    position = 0
    while name := _RECOVERY.search(text, position):
        position = name.end()
        near = _FIRST_CODE.finditer(text, position, position + RECOVERY_REACH + 100)
        code = next((each for each in near if not _NOT_A_CODE.fullmatch(each[0])), None)
        if code and code.start() > position + RECOVERY_REACH:
            continue
        while code:
            yield code.span("secret")
            position = code.end()
            code = _NEXT_CODE.match(text, position)


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0
