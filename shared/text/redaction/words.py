"""The words, in Spanish, English and Portuguese, that name a secret, and those that are no secret themselves."""

import re

REDACTED = "[redacted]"
Span = tuple[int, int]

# The ñ may be mojibake that nobody mended, as in a tool's output, or lost altogether.
PASSWORD = (
    r"con?tr?a[sc]e(?:ñ|n|ni|ny|[^\sa-z]{1,4}|ã\S{1,3})as?|claves?|pass?w(?:or)?ds?|passcode|pwd|psw|senhas?"
    r"|palavras?[- ]passe|passwort|kennwort"
)
PASSPHRASE = (
    r"pass ?phrase|(?:recovery|seed|secret) phrase|frase(?:-| de | )(?:paso|passe|senha|secreta|semilla|recupera\w+)"
)
NAMED = re.compile(
    rf"(?i)(?<![^\W_])(?<![^\W_]_)(?<!-)(?:(?P<phrase>{PASSPHRASE})|{PASSWORD}|contra(?= ?[:=]| es\b)|pass|pw"
    r"|pin|nip|token|api[ _-]?key|secreto?|credenciales|credenciais|credentials)(?![^\W_]|_+[^\W_])"
)

# The rest are matched against folded words.
ORDINARY = re.compile(
    r"\w+(mente|ando|endo|ing)|(in)?(correc?t|valid|segur)\w*"
    r"|(caduc|expir|venc|bloque|olvid|rechaz|cambi|necesit|solicit|restablec|reset|obligatori|requer|requir|demasiad"
    r"|temporal|temporar|nuev|mism|distint|diferent|errone|larg|cort|debil|anterior|urgent|necesari|imposible|posible"
    r"|forgot|lock|reject|chang|accept|acept|ayud|quier|pued|problem|different|denied|disabled|updat|actualiz"
    r"|errad|esquec|obrigatori|mesm|necessari|precis|redefin|alterad|recusad|rejeitad|provisori|ajud)\w*"
    r"|(desactiv|deshabilit|inhabilit|rob|filtr|hacke|modific|anul|desativ|roub|vaz)ad[oa]s?|(suspend|compromet)id[oa]s?"
    r"|stolen|leaked|hacked|compromised|suspended|deactivated|revoked|outdated|overdue|gone"
    r"|para|porque|pero|como|cuando|esta|este|otra|igual|algo|hola|buen[oa]s|favor|gracias|tengo|sigue|dice|desde|pide"
    r"|cada|wrong|still|about|never|always|also|just|that|this|what|please|need|needed|help|hello|cannot|can't|same|weak"
    r"|long|short|fine|right|blank|empty|unknown|missing|lost|with|from|user|usuario|none|ninguna|true|false|null"
    r"|nova|fraca|curta|longa|muito|outra|ainda|quando|obrigad[oa]"
)
# Where a sentence goes on after a password, or was never giving one.
GOES_ON = re.compile(
    r"no|ni|ya|que|pero|aunque|porque|pues|cuando|desde|si|se|le|lo|sin|aun|hoy|ayer|ahora|muy|tan|es|esta|era|fue|para"
    r"|por|tampoco|tambien|gracias|favor|sigue|not|but|it|it's|its|that|which|since|when|because|so|if|too|very|now"
    r"|is|was|has|for|to|still|please|thanks|does|doesn't|won't|isn't|can't|cannot|nao|mas|ja|quando|pois|porem|muito|foi"
)
LINKS = re.compile(r"y|e|o|and|or|ou|a|de|del|do|da|en|em|na|in|on|at|of|con|com|with|al|me|i|yo|eu|we")
ARTICLES = re.compile(r"el|la|los|las|mi|mis|un|una|the|my|a|an|o|os|as|um|uma|meu|minha")
HARMLESS = re.compile(
    r"(?i)[a-z]{1,8}(-[a-z]{1,8})?-\d{1,6}|(?-i:[A-Z]{2,5}\d{2,6})|[\w.+-]+@[\w-]+(\.[\w-]+)+"
    r"|\d{1,4}([/:.-]\d{1,4})+\w{0,2}|"
    r"(19|20)\d\d|\d{1,2}(am|pm|h|ro|do|er|st|nd|rd|th)|(office|o|m|windows|win)\d+|https?:\S+|\[\w+\]|2fa|wpa\d"
)


def looks_secret(word: str) -> bool:
    """Whether `word` mixes letters with digits or signs, or is a number as long as a PIN."""
    mixed = re.search(r"[^\W\d]", word) and re.search(r"\d|\w[!@#$%&*+]+\w|[#$%&*]", word)
    return len(word) >= 4 and bool(mixed or word.isdigit())
