"""Small print that a mail system adds: banners, legal footers, "sent from my phone" and a desk's own notifications."""

import re

from shared.text.normalize import fold

_LEGAL = re.compile(
    r"\b(destinatarios?|remitente|remetente|proteccion de datos|datos personales|recipients?|sender|privileged"
    r"|confidencia\w*|confidential\w*|pro(h)?ibid[ao]|prohibited|divulga\w+|rgpd|lopd|rectificacion|legislacion)\b"
)
_FOOTER = re.compile(
    r"(enviado (desde|do|de meu)|sent (from|with|via)|(obtener|obter|get|descarga) (o )?outlook)"
    r"\b[\w ()-]{0,40}(\W*$|\. |<?http)"
    r"|\W*(de conformidad con|en cumplimiento de|aviso (legal|de (confidencialidad|privacidad))"
    r"|confidentiality notice|disclaimer)\b"
    r"|\W*(est[ea]|el presente|la informacion|el contenido|this|the (information|contents?))\b.{0,250}"
    r"\b(confidencia|confidential|destinatario|intended (solely|only|recipient))"
    r"|\W*(si (usted )?(no es el destinatario|(lo )?ha recibido est)|if you (are not the intended"
    r"|(have )?received this))"
    r"|.{0,60}\b(antes de imprimir|no imprimas?|imprim[ae] (solo|este)|before printing)\b.{0,120}(ambiente|necesario"
    r"|papel|planeta|environment)"
    r"|.{0,40}\b(me[di]+o ?ambiente|environment)\b.{0,60}\b(imprim|print)"
    r"|.{0,80}\b((libre de|en busca de|livre de) virus|virus-free|(checked|scanned) for viruses)"
    r"|\W*((por favor,? )?no responda (a )?este|(please )?do not reply to this)"
)
_FROM_OUTSIDE = re.compile(
    r"\b((correo|mensaje|remitente|e-?mail|mensagem|remetente) extern[oa]|external (e-?mail|sender|message|source)"
    r"|(fuera|fora) d[ea] (la |su |tu |nuestra )?(organiza|empresa|compania|institu)\w*|outside (of )?(the|your|our))\b"
    r"|^\W*(extern[oa]l?)\W"
)
_WARNS = re.compile(
    r"\b((no|nao|nunca|evite) (abr(a|as|ir)|(haga|hagas|hacer|de) clic\w*|pulse|pinche|clique|descargue|comparta)"
    r"|(do not|don't|never|avoid) (click|open|share)\w*|cuidado con|cuidado com|desconfie|beware|be (careful|cautious)"
    r"|(use|exercise) caution|nunca (le|te) (pedir|solicitar)\w+|will never ask)\b"
)
_HEADING = re.compile(
    r"\W*(precaucion|atencion|advertencia|aviso|atencao|cuidado|caution|warning|attention|extern\w+)\b"
)
_BAIT = re.compile(r"\b(enlaces|links|vinculos|adjuntos|anexos|attachments|ph?ishing|contrasenas?|passwords?)\b")
_OF_ANY_MAIL = re.compile(
    r"\b(remitentes?|remetentes?|senders?|desconocid\w+|unknown|unless|a menos que|nunca|never)\b"
)
_FIRST_CONTACT = re.compile(r"\W*(no suele recibir correo|you don't often get e-?mail)")
# What small print is about. A sentence with none of these words is somebody's, whatever line it is in.
_SUBJECT_MATTER = re.compile(
    r"\b(este (correo|mensaje|e-?mail)|el (presente|mensaje)|mensagem|(this|the) (e-?mail|message|communication)"
    r"|contenido|conteudo|contents?|informacion|information|datos|derechos|ley|law|legal\w*|privac\w+|copi\w+|copy\w*"
    r"|por (error|engano)|in error|by mistake|autoriza\w+|(un)?authori[sz]ed|responsab\w+|liab\w+|opinion\w*|views"
    r"|(elimin|borr|destru|notif|comuniq|delet|destroy)\w*|virus\w*|malware|fraud\w*|sospech\w+|suspicious|segur[oa]"
    r"|safe|reporte\w*|report it|ambiente|environment|planeta|papel|(esto es|this is) importante?)\b"
)
_PERSONAL = re.compile(
    r"\b(yo|me|mis?|recibi|abri|hice|puse|pulse el|cliquei|recebi|eu|meu|minha|i|i'm|i've|my"
    r"|recibimos|abrimos|hicimos|nos (llego|llegan|han|robaron)|we (got|clicked|opened|received))\b"
)
_DEVICE = re.compile(r"^(enviado|sent) \w+ (mi|meu|my)\b")
_NOTIFICATION = re.compile(
    r"\W*((su|tu|el|your|the) )?(caso|ticket|solicitud|case|request)\b[\w #°º:.-]{0,24}"
    r"((ha sido|fue|has been|was) (actualizad|cread|registrad|recibid|updated|created|received)\w*|\d)\W*$"
    r"|\W*(para responder|puede responder|responda (a este|por encima|sobre)|(please )?reply (to this|above)"
    r"|to (reply|add additional comments))\b"
)


def is_banner(line: str) -> bool:
    """Whether this is a warning that is put on every mail from outside, and not a person's report of one."""
    plain = fold(line[:600])
    if _FIRST_CONTACT.match(plain):
        return True
    opening = sentences(plain)[0] if plain.strip() else ""
    if _PERSONAL.search(opening):
        return False
    outside, warns = _FROM_OUTSIDE.search(plain), _WARNS.search(plain)
    is_label = bool(_FROM_OUTSIDE.fullmatch(plain.strip("[]*!:. ")))
    if outside:
        return is_label or bool(warns or _HEADING.match(plain))
    return bool(warns and _BAIT.search(plain) and _OF_ANY_MAIL.search(plain))


def is_footer(line: str) -> bool:
    plain = fold(line[:600])
    is_legal = len(plain) > 150 and len(set(_LEGAL.findall(plain))) > 2
    return is_legal or bool(_FOOTER.match(plain) or _NOTIFICATION.match(plain))


def is_small_print(sentence: str) -> bool:
    """Whether a sentence that stands in a banner or a footer belongs there."""
    plain = _DEVICE.sub("sent from", fold(sentence[:2000]))
    if _PERSONAL.search(plain):
        return False
    signs = (_SUBJECT_MATTER, _LEGAL, _FROM_OUTSIDE, _WARNS, _BAIT)
    return any(each.search(plain) for each in signs) or is_banner(sentence) or is_footer(sentence)


def sentences(line: str) -> list[str]:
    return [each for each in re.split(r"(?<=[.!?])\s+", line.strip()) if each]
