"""Whom a case is about. A repair that is bound to the requester must never answer a report about somebody else."""

import re
from typing import Literal

from judgement.sentences.features import THING, masked
from judgement.sentences.reading import read
from judgement.sentences.roles import HARMLESS
from judgement.sentences.spelling import spelt
from shared.text.normalize import fold

About = Literal["the writer", "nobody named", "somebody else"]

_SURELY = 0.8
_HELD = (
    r"(?:cuenta|usuari[oa]|clave|contrasena|buzon|casilla|correo|sesion|acceso|perfil|credenciales"
    r"|account|user(?:name)?|password|mailbox|e-?mail|session|login|access|profile|credentials"
    r"|conta|senha|acesso|sessao)"
)
_PERSON = (
    r"(?:jef[ea]|companer[oa]|colega|gerente|director|directora|supervisor|supervisora|coordinador|coordinadora"
    r"|emplead[oa]|trabajador|trabajadora|colaborador|colaboradora|becari[oa]|practicante|pasante"
    r"|asistente|secretari[oa]"
    r"|auxiliar|operari[oa]|vendedor|vendedora|cajer[oa]|cliente|alumn[oa]|profesor|profesora|doctor|doctora|usuaria"
    r"|persona|chic[oa]|senor|senora|sra?|dra?|don|dona|espos[oa]|marido|mujer|hij[oa]|amig[oa]|encargad[oa]"
    r"|boss|bosses|manager|colleague|co-?worker|teammate|employee|assistant|intern|student|ceo|cfo|someone|somebody"
    r"|mrs?|ms|wife|husband|friend|starter|hire|chefe|chefa|diretor|diretora|funcionari[oa]|estagiari[oa]|pessoa)s?"
)
_SYSTEM = (
    r"(?:la |el |mi |the |my )?(?:red|rede|dominio|windows|correo|usuario|acceso|trabajo|empresa|sistema|directorio"
    r"|ad|office|outlook|vpn|intranet|equipo|ordenador|computador\w*|pc|celular|movil|telefono|casa"
    r"|nuevo|inicio|siempre"
    r"|forma|manera|favor|error|intentos|varios|demasiados|seguridad|\w+r|\w+ing|work|me|mim?)\b"
)
_FOR_ANOTHER = re.compile(
    r"\b(?:en nombre|de parte|a nombre|a peticion|a pedido|por encargo|en representacion|em nome|da parte|en lugar) d"
    r"|\bon \w+(?: \w+)?'?s? behalf|\bon behalf|\bme (?:pid\w+|ha pedido|encarg\w+|pediu) (?:que|para|\w+r\b)"
    r"|\bask(?:ed|s) me to"
    r"|\b(?:escribo|reporto|llamo|pido|solicito|escrevo|(?:abro|levanto|creo) \w+ \w+) (?:por|para|pel[oa]) (?!que)"
    rf"(?!{_SYSTEM}|aqui|este|que|un|la cuenta)"
    rf"|\b(?:writing|asking|calling|(?:raising|logging|filing|opening|submitting) \w+(?: \w+)?) for (?!{_SYSTEM}|help)"
    r"|\bno (?:es|soy|para) (?:la |el |para )?(?:mi|mia|mio|yo)\b|\bnot (?:mine|me|for me|my)\b|\bnao e a? ?minha\b"
)
_THIRD_PERSON = re.compile(
    r"\b(?:he|she|him|his|hers?|their|ella|ellos|ellas|ele|ela|dele|dela|suy[oa])\b(?! (?:\w+[ai]do"
    r"|puesto|hecho|vuelto))"
    r"|\b(?:se|no) les? (?!\w+(?:o|amos)\b)\w+|\bse les? \w+|\bles? (?:sale|aparece|dice|pide|bloque\w+|desbloque\w+)"
    r"|\bdesbloque\w+(?:le|les|sel[oa])\b|\bthey(?:'re| are| can| have| need)"
    r"|(?<!se )\b(?:no puede|no logra|no consigue|no recuerda|nao consegue)n? (?:entrar|acce\w+"
    r"|ingresar|iniciar|log\w+)"
    rf"|\b(?:tienen?|tem|esta com|has) (?:\w+ )?(?:{_HELD}|bloquead)"
    rf"|\b(?!it's|that's|what's|there's|here's)\w+(?:'s|s') (?:\w+ )?{_HELD}"
    r"|\b(?!account|user|login|it|that|which|password|and)\w+ (?:is|got|was|has been) locked out"
)
_HELD_BY = re.compile(
    rf"(?<!mi )(?<!my )(?<!meu )(?<!minha )\b{_HELD}(?: bloquead[oa]| locked)? (?:del?|d[oa]|of"
    rf"|for|para) (?!{_SYSTEM})(\w+(?: \w+)?)"
)
# A screen says "su cuenta ha sido bloqueada" to the writer.
_THEIR = re.compile(rf"\b(?:sus?|sua|seu) {_HELD}")
_SHOWN = re.compile(r"\b(?:sale|dice|mensaje|aparece|indica|muestra|aviso|error|diz|mensagem)\b[^.]*$")
_OWN = re.compile(
    rf"\b(?:mis?|my|meu|minha) (?:\w+ )?{_HELD}|\bse me\b|\btengo (?:el |la |una? )?(?:{_HELD}|bloquead)"
    r"|\b(?:estoy|quede|estou|fiquei) bloquead|\bme (?:l[oa] )?(?:\w+ )?(?:des)?bloque|\bdesbloque\w+me"
    r"|\bi(?:'m|'ve| am| have| got| was)?(?: been)? locked|\bunlock me\b"
)
_SOMEBODY = re.compile(rf"\b{_PERSON}\b")
_IN_PASSING = re.compile(r"\b(?:con|with|com|(?:informe|reporte|report|\w+r|\w+rle) (?:al?|para|to)) (?:\w+ )?$")
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_NAME = re.compile(
    r"(?<=[\w,:] )[A-ZÁÉÍÓÚÑ][a-záéíóúñ]{2,}|\b[A-ZÁÉÍÓÚÑ][a-záéíóúñ]{2,}(?= (?:est|tiene|no |is |has |can))"
)
_NO_NAME = re.compile(rf"{_HELD}|{_SYSTEM}|\w*(?:bloque|lock)\w*|hola|hoy|ahora|dice|gracias|buen\w+|hello|please|your")
_FIRST_PERSON = re.compile(
    r"\b(?:no (?:puedo|logro|consigo)|nao consigo|me (?:sale|aparece|indica|dice|deja|llegan?|equivoque)|olvide|puse"
    r"|no (?:me|recibo|veo)|mis?|my|meu|minha|necesito (?:entrar|acceder|ingresar)"
    r"|(?:i )?(?:can't|cannot) (?:log|sign|get)|i (?:forgot|typed))\b"
)
_BARE_REPORT = re.compile(
    r"el|la|de|del|en|y|por|que|se|no|esta|ha|sido|tras|desde|ayer|manana|dias|tardes|ayuda|porfa|urgente|solicito|su"
    r"|necesito|fallidos|aparece|sale|otra|vez|caduc\w+|vencid\w+|expir\w+|olvidad\w+|llen[oa]|saludos|contacte|al"
    r"|the|is|has|been|out|after|too|many|attempts|again|help|hi|thanks|full|says|it"
)
_DESK_WORDS = re.compile(
    r"\b(?:(?:new|nuev[oa]) )?(?:support )?(?:ticket|caso|case|incidencia|solicitud)"
    r"(?: (?:id|received|recibid[oa]|de soporte))?\b",
    re.IGNORECASE,
)
_SPEAKER = re.compile(
    r"\b([A-ZÁÉÍÓÚÑ][a-záéíóúñ]{2,})(?: me)? (?:dice|dijo|escribe|escribió|comenta|avisa|says|said"
    r"|writes|wrote|diz|disse)\b"
)
_AFFECTED = re.compile(
    r"\b(?:afectad[oa]|afetad[oa]|beneficiari[oa]|affected(?: user)?|requested for) ?[:\t]\s*([\w.]+)"
)
_CHAT_LINE = re.compile(
    r"^(?:\[[^\]\n]{1,30}\] )?([A-ZÁÉÍÓÚÑ]\w+)(?: [A-ZÁÉÍÓÚÑ]\w+)?: (?i:mi|my|minha)\b", re.MULTILINE
)
_REPORT_LABEL = re.compile(
    r"descri\w+|detalles?|details?|problema?|asunto|subject|motivo|mensaje|message|issue|falla|comentarios?|consulta"
    r"|urgente?|importante?|ayuda|help|estimad\w+|senores|soporte|re|pd|nota"
)


def about(text: str, requester: str) -> About:
    """Whose account, mailbox or password `text` speaks of, in Spanish, English or Portuguese."""
    text = _DESK_WORDS.sub("", text)
    if is_outright_anothers(text, requester):
        return "somebody else"
    is_own, is_first_person = _OWN.search(fold(text)), _FIRST_PERSON.search(fold(text))
    if is_own or is_first_person:
        text = _without_backstory(text)
    if _speaks_of_another(text):
        return "somebody else"
    if is_own:
        return "the writer"
    if _names_another(text, requester):
        return "somebody else"
    # No list holds every way to name a person, so what is not in the first person may say no more than the fault.
    if is_first_person or _is_bare_report(text, requester):
        return "nobody named"
    return "somebody else"


def shows_another(text: str, requester: str) -> bool:
    """Whether there is a real sign of somebody else, where `about` is content with there being none of the writer."""
    return _speaks_of_another(text) or (not _OWN.search(fold(text)) and _names_another(text, requester))


def is_signed_by_another(signature: str, requester: str) -> bool:
    """Whether a signature gives only other people's addresses. The writer's mailbox may be at another domain."""
    mailboxes = {each.partition("@")[0] for each in _ADDRESS.findall(fold(signature))}
    return bool(mailboxes) and fold(requester).partition("@")[0] not in mailboxes


def is_outright_anothers(text: str, requester: str) -> bool:
    """Whether it says for whom it is written, or gives another's address, label or quoted words."""
    text = _DESK_WORDS.sub("", text)
    if _FOR_ANOTHER.search(fold(text)) or _quotes_a_person(text):
        return True
    return _labels_another(text, requester) or _gives_anothers_address(text, requester)


def _without_backstory(text: str) -> str:
    """People who write of their own trouble mention others all the time: "mi jefa me está apurando"."""
    return ". ".join(each.text for each in read(text) if each.chance(*HARMLESS) < _SURELY)


def _speaks_of_another(text: str) -> bool:
    """The signs that count even beside "mi cuenta"."""
    plain = fold(text)
    if _THIRD_PERSON.search(plain):
        return True
    if any(masked(spelt(found[1]))[:1] != [THING] for found in _HELD_BY.finditer(plain)):
        return True
    if any(not _SHOWN.search(_before(found)) for found in _THEIR.finditer(plain)):
        return True
    return any(not _IN_PASSING.search(_before(found)) for found in _SOMEBODY.finditer(plain))


def _labels_another(text: str, requester: str) -> bool:
    """As in a form's "Usuario afectado: pruiz", or a pasted chat's "Pedro: mi cuenta está bloqueada"."""
    named = [found[1] for found in _AFFECTED.finditer(fold(text))]
    named += [fold(found[1]) for found in _CHAT_LINE.finditer(text) if not _REPORT_LABEL.fullmatch(fold(found[1]))]
    return any(not _NO_NAME.fullmatch(name) and name != "yo" and name not in fold(requester) for name in named)


def _gives_anothers_address(text: str, requester: str) -> bool:
    """Somebody who is locked out often writes from a colleague's mail, and gives their own address."""
    given = set(_ADDRESS.findall(fold(text)))
    return bool(given) and fold(requester) not in given


def _names_another(text: str, requester: str) -> bool:
    """Whether it holds a name, an address or a role that is not the requester's."""
    plain, writer = fold(text), fold(requester)
    names = (name for name in map(fold, _NAME.findall(text)) if masked(spelt(name)) != [THING])
    if any(not _NO_NAME.fullmatch(name) and name not in writer for name in names):
        return True
    return any(address != writer for address in _ADDRESS.findall(plain)) or bool(_SOMEBODY.search(plain))


def _is_bare_report(text: str, requester: str) -> bool:
    """As "usuario bloqueado" is."""
    words = re.findall(r"[a-z]+", _ADDRESS.sub("", fold(text)))
    return all(_NO_NAME.fullmatch(word) or _BARE_REPORT.fullmatch(word) or word in fold(requester) for word in words)


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 60) : found.start()]


def _quotes_a_person(text: str) -> bool:
    """As in 'Pedro dice: "mi cuenta está bloqueada"'."""
    speakers = (fold(found[1]) for found in _SPEAKER.finditer(text))
    return any(not _NO_NAME.fullmatch(speaker) for speaker in speakers)
