"""Telling what a person wrote from what their mail program added."""

import re
from typing import NamedTuple

from shared.text import HIDDEN, PICTURE, fold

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
    r"|(me encuentro|estoy|i am|i'm)( \w+)? (de licencia|de baja|on (\w+ )?leave)"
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
    r"|retorno|fins|leere|until|return\w*|back on|limited access|respond|reply)\b"
)
# Someone on holiday may still answer the question, or report a fault.
_TO_THE_POINT = re.compile(
    r"\b(pero|aunque|but|however|sigue|still|funciona|works?|working|falla|error|no (puedo|me deja|conecta)|cannot"
    r"|can't)\b"
    r"|\b(ademas|also|necesito|no (la |lo )?\w+en|don't|do not (?!reply))\b|\b[a-z]{2,8}-\d{2,6}\b"
    r"|\b(instal|revis|reinici|cambi|arregl|traig|esper|cancel|cierr|llev|retir)[ae]n\w*|\bya (fue|esta|se|quedo)\b"
)
_QUOTE_HEADER = re.compile(
    r"(el|on|em|am) .{3,200}(escribio|wrote|escreveu|schrieb.{0,80}) ?:$"
    r"|[-_ ]*(mensaje (original|reenviado)|original message|forwarded message|inicio del mensaje reenviado)[-_: ]*$"
)
_FROM = re.compile(r"\*?(de|from|von):\*? \S")
_MAIL_FIELD = re.compile(r"\*?(enviado( el)?|sent|fecha|date|para|to|cc|asunto|subject|gesendet):")
_CLOSINGS = (
    r"(muchas |mil |many )?(gracias|thanks|thank you)( de antemano| in advance)?( y saludos)?"
    r"|(un |cordial(es)? )?saludos?( cordial(es)?)?"
    r"|atentamente|atte|cordialmente|slds|un abrazo|(best|kind|warm) (regards|wishes)|regards|best|cheers|sincerely"
)
_CLOSING = re.compile(rf"({_CLOSINGS})[ ,.!:]*$|(--+|__+)$")
_INLINE_CLOSING = re.compile(rf"(?:(?<=[.!?]) |^)((?i:{_CLOSINGS})(?:[,.](?= [A-ZÁÉÍÓÚÑ])|[,.!]?$))", re.MULTILINE)
_NAME = re.compile(r"(?:[A-ZÁÉÍÓÚÑ][a-záéíóúñü]*\.? (?:de |del |la )*){1,3}[A-ZÁÉÍÓÚÑ][a-záéíóúñü]+(?:$| ?[|·,–—-] )")
_CONTACT = re.compile(r"\b(tel|telefono|ext|extension|anexo|cel|movil|phone|mobile)\b\W{0,4}\d| \| |\w@\w|www\.")
_LEGAL = re.compile(
    r"\b(destinatarios?|remitente|proteccion de datos|datos personales|recipients?|sender|privileged"
    r"|confidencial\w*|confidential\w*|prohibid[ao]|prohibited|divulgacion|rgpd|lopd|rectificacion|legislacion)\b"
)
_BOILERPLATE = re.compile(
    r"(enviado desde|sent from|obtener outlook|get outlook|descarga outlook)\b.{0,40}$"
    r"|\W*(de conformidad con|en cumplimiento de|aviso (legal|de (confidencialidad|privacidad))"
    r"|confidentiality notice|disclaimer)\b"
    r"|\W*(este|el presente|la informacion|el contenido|this|the (information|contents?))\b.{0,250}"
    r"\b(confidencial|confidential|destinatario|intended (solely|only|recipient))"
    r"|\W*(si (usted )?(no es el destinatario|(lo )?ha recibido est)|if you (are not the intended"
    r"|(have )?received this))"
    r"|.{0,60}\b(antes de imprimir|no imprima|imprima (solo|este)|before printing)\b.{0,120}(ambiente|necesario"
    r"|papel|planeta|environment)"
    r"|.{0,40}\b(medio ?ambiente|environment)\b.{0,60}\b(imprim|print)"
    r"|\W*(precaucion|atencion|caution|warning|externo|external)\W.{0,60}\b(fuera de la|outside (of )?(the|your)"
    r"|remitente externo)"
)
# A line below a farewell that still says something is a postscript, not a signature.
_SENTENCE = re.compile(
    r"^(p\.? ?[ds]\b|ah\b|ojo|nota\b|y |and |btw|pendiente|otr[oa]\b)"
    r"|(?<![\w.@/-])(no|ni|sin|ya|es|son|esta|estan|era|tambien|ademas|tampoco|favor|necesit\w+|"
    r"quier\w+|pued\w+|podri\w+|siguen?|falla\w*|funciona|olvid\w+|cierto|me|nos|que|"
    r"(instal|revis|cambi|arregl|traig|mand|envi|configur|cancel)en\w*|"
    r"not|is|it|it's|are|also|please|need\w*|can|can't|could|don't|doesn't|won't|still|works|i|we)\b(?!\.? ?\d)|\?"
)
_FOOTER = re.compile(
    r"\b((este|el presente|this) (correo|mensaje|e-?mail|message)|sus (derechos|datos)|mi horario|my working hours"
    r"|registered (in|office)|calific\w+|encuesta|rate (us|my)|libre de virus|virus-free|medio ?ambiente|planeta)\b"
)
_TITLE_OR_SLOGAN = re.compile(
    r"\W*(\w+(ando|iendo|ing|d[oa]s|enos|anos)|juntos|lider\w*|mas de|tu|su|your|nuestr\w+|una? empresa|horario"
    r"|jef[ea]|gerente|director\w*|responsable|encargad[oa]|coordinador\w*|analista|asistente|auxiliar|tecnic[oa]"
    r"|area|departamento|dpto|servicio de|unidad|oficina|av|avda|avenida|calle|carrera|paseo|poligono|edificio|head)\b"
)


class Message(NamedTuple):
    own: str
    quoted: str


def is_automatic(text: str) -> bool:
    """Whether this is an out-of-office reply, a bounce or a receipt, and so nobody's answer."""
    opening = fold(own_words(text[:4000]))
    if _AUTOMATIC.match(re.sub(r"^\W*((re|rv|fwd?|asunto|subject): *|\w+\] *)*", "", opening)):
        return True
    if _TO_THE_POINT.search(opening):
        return False
    return bool(
        _AUTOMATIC.search(opening) or _CANNED.search(opening) or (_AWAY.search(opening) and _UNTIL.search(opening))
    )


def own_words(text: str) -> str:
    """`text` without quoted mail, signature or disclaimer. In doubt a line is kept."""
    return split(text).own


def split(text: str) -> Message:
    lines = [line.replace(PICTURE, "").strip() for line in _INLINE_CLOSING.sub("\n\\1\n", text).splitlines()]
    lines = [line for line in lines if not line.startswith(HIDDEN)]
    folded = [fold(line[:600]) for line in lines]
    own, quoted = [], []
    in_mail = in_signature = in_boilerplate = said_something = False
    for at, (line, plain) in enumerate(zip(lines, folded, strict=True)):
        ahead = [each for each in folded[at + 1 : at + 6] if each]
        if _opens_mail(plain, ahead):
            # Where `>` marks the quotation, unmarked lines below it are the writer's own again.
            in_mail = in_mail or not any(each.startswith(">") for each in ahead[:2])
        elif in_mail or line.startswith(">"):
            if not _MAIL_FIELD.match(plain):
                quoted.append(line.lstrip("> "))
        elif _is_boilerplate(plain) or (in_boilerplate and line[:1].islower()):
            in_boilerplate = not plain.startswith(("enviado", "sent", "obtener", "get")) and not line.endswith(".")
        elif said_something and (_CLOSING.match(plain) or _opens_signature(line, plain, ahead)):
            in_signature = True
        elif not in_signature or _is_postscript(line, plain):
            own.append(line)
            in_boilerplate = False
            said_something = said_something or len(plain.split()) > 2 or any(each.isdigit() for each in plain)
    return Message(re.sub(r"\n{2,}", "\n", "\n".join(own)).strip(), "\n".join(quoted).strip())


def _is_boilerplate(plain: str) -> bool:
    return bool(_BOILERPLATE.match(plain)) or (len(plain) > 150 and len(set(_LEGAL.findall(plain))) > 2)


def _is_postscript(line: str, plain: str) -> bool:
    if (len(plain) > 100 and _LEGAL.search(plain)) or _FOOTER.search(plain):
        return False
    if _SENTENCE.search(plain):
        return True
    prose = line.endswith((".", "!")) or len(re.findall(r"\b[a-záéíóúñ]{3,}", line)) > 2
    return prose and not _TITLE_OR_SLOGAN.match(plain) and ":" not in line and not _CONTACT.search(plain)


def _opens_mail(line: str, ahead: list[str]) -> bool:
    wrapped = f"{line} {ahead[0]}" if ahead and "@" in line + ahead[0] and len(ahead[0].split()) < 4 else ""
    if _QUOTE_HEADER.match(line) or _QUOTE_HEADER.match(wrapped):
        return True
    return bool(_FROM.match(line)) and any(_MAIL_FIELD.match(each) for each in ahead[:2])


def _opens_signature(line: str, plain: str, ahead: list[str]) -> bool:
    """A person's name, with contact details or a few short lines below it."""
    if not _NAME.match(line) or _SENTENCE.search(plain):
        return False
    return any(map(_CONTACT.search, [plain, *ahead])) or (bool(ahead) and not any(map(_SENTENCE.search, ahead)))
