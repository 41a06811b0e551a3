"""Telling a person's answer from what their mail program sent by itself."""

import re

from judgement.mail.parts import split
from judgement.mail.signatures import CONTACT, is_ordinary
from shared.text.normalize import fold

_AUTOMATIC = re.compile(
    r"\b(respuesta automatica|auto-?respuesta|(mensaje|correo|aviso) (generado )?automatic"
    r"|automat(ic|ed) (reply|response|message)"
    r"|auto-?(reply|response|generated)|resposta automatica|automatische antwort|out of office\W*(:|$)"
    r"|fuera de (la )?oficina:"
    r"|undeliver(able|ed)|delivery (status notification|has failed|failure)|mail delivery (failed|subsystem)"
    r"|mailer-daemon"
    r"|no se (pudo|puede|ha podido) entregar|no pudo ser entregad[oa]|"
    r"returned mail|acuse de (recibo|lectura)|read receipt|^(leido|read):"
    r"|5\d\d[ -]5\.\d\.\d|ooo\b)"
)
# What a mail program says, and a person might too.
_CANNED = re.compile(
    r"\b((buzon|casilla|cuenta|direccion|mailbox|inbox|address) (\w+ ){0,3}"
    r"(no (es|esta|se)|not|no longer) (\w+ )?(monitor|supervis|revis|atend|activ)"
    r"|ya no (trabaj[oa]|form[oa] parte|pertene\w+|labor[oa]) (en|de|a|para) "
    r"(est|l)a (empresa|compania|organizacion|institucion)|no longer (works? (at|for)|with the)"
    r"|(me encuentro|estoy|i am|i'm)( \w+)? ((de|con) licencia|de baja|on (\w+ )?leave)"
    r"|(hemos recibido su|we have received your) \w+)"
)
_AWAY = re.compile(
    r"\b(fuera de (la |mi )?oficina|de (vacaciones|licencia|permiso|baja|viaje)|ausente|ausencia"
    r"|periodo (vacacional|de vacaciones)|con (licencia|permiso|incapacidad)|en comision|dias (de descanso|libres)"
    r"|fora de l.oficina|permanecer\w+ cerrad[oa]s?|no (revisare|leere|tendre acceso)|travell?ing|office is closed"
    r"|no (estare|me encuentro|me encontrare|estoy) (disponible|en la oficina)"
    r"|out of (the )?office|on (annual |parental |maternity |sick )?(vacation|holiday|leave|pto)|away (from|until)"
    r"|currently away)\b"
)
_UNTIL = re.compile(
    r"\b(hasta|regres\w+|vuelvo|vuelta|volvere|reincorpor\w+|respondere|contact\w+|acceso limitado|del \d+ al"
    r"|ate|retorno|fins|leere|until|return\w*|back on|limited access|respond|reply)\b"
)
# Someone on holiday may still answer the question, or report a fault.
_TO_THE_POINT = re.compile(
    r"\b(pero|aunque|but|however|sigue|still|funciona|works?|working|falla|error|no (puedo|me deja|conecta)|cannot"
    r"|can't)\b"
    r"|\b(ademas|also|necesito|no (la |lo )?\w+en|don't|do not (?!reply))\b|\b[a-z]{2,8}-\d{2,6}\b"
    r"|\b(instal|revis|reinici|cambi|arregl|traig|esper|cancel|cierr|llev|retir)[ae]n\w*|\bya (fue|esta|se|quedo)\b"
)
# The rest of what an automatic reply says: thanks, apologies, and whom to ask meanwhile.
_COURTESIES = re.compile(
    r"\b(gracias|thanks?|hola|hello|hi|dear|estimad\w+|buen[oa]s|saludos?|regards|disculp\w+|sorry|apolog\w+|lament\w+"
    r"|urgen\w+|emergenc\w+|asuntos?|temas?|consultas?|matters?|assistance|queries|enquiries|mientras|meantime"
    r"|escrib\w+|dirij\w+|dirig\w+|comuni\w+|llam[ae]\w*|atender\w*|atiende|call|write|reach|get back|be back"
    r"|(su|tu|sus|tus|el|al|los|your|my|to) (correos?|mensajes?|e-?mails?|messages?)|brevedad|posible|possible"
    r"|contate|contact|feli(z|ces)|happy)\b"
)
_LEADS_WITH_A_VALUE = re.compile(r"((es|it's|it is) )?((la|el|the) )?([a-z]{2,8} ?)?\d{2,6} ?,")
_WHEN = (
    r"(hasta|desde|del?|al?|el|la|est[ae]|toda|proxim[oa]|que viene|hoy|manana|semana|mes|dia|y|vuelvo|regreso"
    r"|lunes|martes|miercoles|jueves|viernes|sabado|domingo|enero|febrero|marzo|abril|mayo|ju[nl]io|agosto|\w+bre"
    r"|until|till|from|to|on|the|this|next|of|and|back|week|month|tomorrow|\w+day|\w+uary|march|april|may|ju(ne|ly)"
    r"|august|\w+ber|[\d/-]+(st|nd|rd|th)?)"
)
_ONLY_AWAY = re.compile(
    rf"({_WHEN} )*(estoy|estare|ando|me encuentro|salgo|i am|i'm|i will be|i'll be) (away|fuera|{_AWAY.pattern})"
    rf"(,? {_WHEN})*\W*"
)


def is_automatic(text: str) -> bool:
    """Whether this is an out-of-office reply, a bounce or a receipt, and so nobody's answer.

    Somebody who is away may still answer, so a reply that says anything else as well is a person's.
    """
    own = own_words(text[:4000])
    opening = fold(own)
    if _AUTOMATIC.match(re.sub(r"^\W*((re|rv|fwd?|asunto|subject): *|\w+\] *)*", "", opening)):
        return True
    if _TO_THE_POINT.search(opening):
        return False
    if _AUTOMATIC.search(opening):
        return True
    if not (_CANNED.search(opening) or (_AWAY.search(opening) and _UNTIL.search(opening))):
        return False
    return all(map(_is_canned, re.split(r"(?<=[.!?;])\s+|\n", own)))


def own_words(text: str) -> str:
    """`text` without quoted mail, signature or disclaimer."""
    return split(text).own


def says_only_away(sentence: str) -> bool:
    """As in "Estoy de viaje hasta el jueves", which asks for nothing."""
    return len(sentence) < 200 and bool(_ONLY_AWAY.fullmatch(fold(sentence)))


def _is_canned(sentence: str) -> bool:
    plain = fold(sentence)
    if CONTACT.search(plain) or any(each.search(plain) for each in (_CANNED, _AWAY, _UNTIL, _COURTESIES)):
        return not _LEADS_WITH_A_VALUE.match(plain)
    return is_ordinary(sentence) and not any(map(str.isdigit, plain))
