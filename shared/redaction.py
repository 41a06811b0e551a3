"""Taking secrets out of text before it is stored, logged, repeated in a note or sent to a model."""

import re

from shared.text import fold

REDACTED = "[redacted]"

# Each pattern's `secret` group is what goes.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*+(?:-----END [A-Z ]{0,30}-----)?)",
        r"(?i)\b(?:bearer|authorization: ?basic) (?P<secret>(?=[a-z]*+[\d._~+/=-])[\w.~+/=-]{8,}+)",
        r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*+)",
        r"(?<![\w-])(?P<secret>(?:kma_|sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hvs\."
        r"|AIza)[\w-]{12,}+)",
        r"\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16})\b",
        r"://[^\s:/@]{0,100}+:(?P<secret>[^\s/]{1,200})@",
        r"(?i)(?:token|secret|api[_-]?key|password|passwd|pwd|[_?&]pass|[_?&]key|[?&]sig)[\"']? ?=[ \"']{0,2}"
        r"(?P<secret>[^\s&\"']++)",
        r"(?i)\b(?:api-key|auth-token|cookie): ?(?P<secret>[^\s\"']{8,}+)",
        # On a command line.
        r"\bmysql\w{0,5} [^\n]{0,120}?(?<= )-p(?P<secret>\S++)",
        r"(?: -u| --user) [^\s:]{1,100}+:(?P<secret>\S++)",
        r"(?i)(?:/user:\S{1,100}+|--?password|sshpass -p|-AsPlainText) (?P<secret>[^\s/-]\S*+)",
        r"(?i)(?:token|secret|key|password)\": ?\"(?P<secret>[^\"\n]{1,500}+)",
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
_CARD = re.compile(r"(?<![\w-])[2-6]\d{3}(?:[ .-]?\d{4}[ .-]?\d{4}[ .-]?\d{4}(?:\d{3})?|[ -]?\d{6}[ -]?\d{4,5})(?!\d)")
_NAMED = re.compile(
    r"(?i)(?<![\w-])(?:con?tr?a[sc]e(?:ñ|n|ni|ny)as?|contra(?= ?[:=]| es\b)|claves?|pass?w(?:or)?ds?"
    r"|pass(?:code|phrase)?|"
    r"pwd?|psw|senha|passwort|kennwort|pin|nip|token|api[ _-]?key|secreto?|credenciales|credentials)\b"
)
_WORD = re.compile(r"""["“«'][^"”»'\n]{1,60}["”»'](?!\w)|[:=]|->|\n|[^\s:=]\S{0,200}?(?=[:=]?(?:\s|$))|\S+""")
_BEFORE = re.compile(r"(?i)(\S{4,80}) (?:es|era|is|was|como|as|de) (?:(?:mi|la|el|su|my|the|a) )?(?:nueva |new )?$")
_INTRODUCES = {":", "=", "->", "es", "era", "sea", "son", "seria", "fue", "siendo", "is", "was", "are"}
_OWNERS = re.compile(
    r"usuari[oa]|user(name)?|login|cuenta|account|equipo|pc|servidor|server|impresora|printer|portatil|laptop|"
    r"caso|case|ticket|error|codigo|code|ext(ension)?|tel(efono)?|phone|sede|oficina|sala|piso|red|ssid|desde|since"
)
_ORDINARY = re.compile(
    r".{1,3}|\w+(mente|ando|endo|ing)|(in)?(correct|valid|segur)\w*|(caduc|expir|venc|bloque|olvid|rechaz|cambi"
    r"|necesit|"
    r"solicit|restablec|reset|obligatori|requer|requir|demasiad|temporal|temporar|nuev|mism|distint|diferent|errone|"
    r"larg|cort|debil|anterior|urgent|necesari|imposible|posible|forgot|lock|reject|chang|accept|acept|ayud|quier"
    r"|pued)\w*"
    r"|para|porque|pero|como|cuando|esta|este|otra|igual|algo|hola|buen[oa]s|favor|gracias|tengo|sigue|dice|desde|"
    r"wrong|still|about|never|always|also|just|that|this|what|please|need|needed|help|hello|cannot|can't|same|"
    r"weak|long|short|fine|right|blank|empty|unknown|missing|lost|with|from|user|usuario|none|ninguna"
)
_HARMLESS = re.compile(
    r"(?i)[a-z]{1,8}(-[a-z]{1,8})?-\d{1,6}|(?-i:[A-Z]{2,5}\d{2,6})|[\w.+-]+@[\w-]+(\.[\w-]+)+"
    r"|\d{1,4}([/:.-]\d{1,4})+\w{0,2}|"
    r"(19|20)\d\d|\d{1,2}(am|pm|h|ro|do|er|st|nd|rd|th)|(office|o|m|windows|win)\d+|https?:\S+|\[\w+\]|2fa|wpa\d"
)
REACH = 160
"""How many characters after the word "password" may hold one."""


def redact(text: str) -> str:
    """`text` without its passwords, tokens, keys, and card and account numbers."""
    spans = [found.span("secret") for shape in _SHAPES for found in shape.finditer(text)]
    spans += [found.span() for found in _CARD.finditer(text) if _passes_luhn(found[0])]
    names = list(_NAMED.finditer(text))
    for name, end in zip(names, [*(each.end() + 40 for each in names[1:]), len(text)], strict=False):
        spans += _near(text, name, min(end, name.end() + REACH))
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _looks_secret(word: str) -> bool:
    mixed = re.search(r"[^\W\d]", word) and re.search(r"\d|\w[!@#$%&*+]+\w|[#$%&*]", word)
    return len(word) >= 4 and bool(mixed or word.isdigit())


def _near(text: str, name: re.Match[str], end: int) -> list[tuple[int, int]]:
    """The secrets around one mention of a password."""
    spans = []
    before = _BEFORE.search(text, max(0, name.start() - 100), name.start())
    if before and _looks_secret(before[1]) and not _HARMLESS.fullmatch(before[1]):
        spans.append(before.span(1))
    introduced = owned = False
    same_sentence, words = True, 0
    for found in _WORD.finditer(text, name.end() + text.startswith(('"', "'"), name.end()), end + 200):
        if found.start() >= end:
            break
        word = fold(found[0]).strip(".,;?!()")
        if word in _INTRODUCES or (word in ("a", "por", "to") and words == 0):
            introduced = same_sentence and not owned and words <= 6
        elif word == "\n":
            same_sentence = introduced
        elif word and word not in ("/", "-", "y", "and"):
            if _is_secret(found[0].strip(".,;?!()"), word, introduced=introduced, owned=owned, first=words == 0):
                spans.append((found.start(), found.end() - found[0].endswith((",", "."))))
            # "La clave del equipo es X" gives a password; "olvidé mi clave, mi usuario es X" does not.
            owned = bool(_OWNERS.fullmatch(word)) and not re.search(
                r"(?i)\b(del?|of|for|para)( \w{1,3})? $", text[max(0, found.start() - 10) : found.start()]
            )
            introduced, words = False, words + 1
        if found[0].endswith((".", ",", ";", "?")):
            same_sentence = False
    return spans


def _is_secret(written: str, word: str, *, introduced: bool, owned: bool, first: bool) -> bool:
    if REDACTED in written or _NAMED.fullmatch(written):
        return False
    if word[0] in "\"'<":
        return introduced or first or _looks_secret(word)
    if introduced:
        return _looks_secret(word) or not _ORDINARY.fullmatch(word)
    return _looks_secret(word) and not owned and ((first and "-" not in word) or not _HARMLESS.fullmatch(written))
