"""What a signature is made of. A line below a farewell that has none of these shapes may be saying something."""

import re
from typing import Literal

from shared.text.normalize import fold

Shape = Literal["name", "title"]

CLOSINGS = (
    r"(muchas |mil |many )?(gracias|thanks|thank you)( de antemano| in advance)?( y saludos)?"
    r"|(un |cordial(es)? )?saludos?( cordial(es)?)?|(muito )?obrigad[oa]|atenciosamente|cumprimentos"
    r"|pura vida|atentamente|atte|cordialmente|slds|un abrazo"
    r"|(best|kind|warm) (regards|wishes)|regards|best|cheers|sincerely"
)
_COURTESY = re.compile(rf"({CLOSINGS}|quedo atent[oa]|buen dia|hola|hello|hi)\W*")
CONTACT = re.compile(
    r"[\w.+-]{1,64}@[\w.-]+|(?:https?://|www\.)\S+|(?<!\w)@\w+|(?<![\w-])[+(]{0,2}\d[\d ().-]{5,24}\d(?![\w-])"
)
_CONTACT_LABEL = re.compile(
    r"\b(?:tel[eé]fono|telefone|tel[ef]?|tlfn?o?|fono|fax|pbx|ext|extensi[oó]n|anexo|interno|ramal|cel|celular|m[oó]vil"
    r"|phone|mobile|cell|direct[o]?|whatsapp|e-?mail|correo|web|skype)\b[.: ]*(?=[\d+(]|\S+@|www|http)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\b(?:n[oº°]\.? ?)?\d[\w.º°ª-]*|\bs/n\b", re.IGNORECASE)
_SEPARATOR = re.compile(r"[|·•,;:()]| [-–—/] ")
_TITLE = re.compile(
    r"(sub|vice)?(jef[ea]|jefatura|gerente|gerencia|director[a]?|diretor[a]?|direccion|president[ea]?)|responsable"
    r"|encargad[oa]|coordina(dor|dora|cion)|coordenador[a]?|analista|as+istente|auxiliar|tecnic[oa]|supervisor[a]?"
    r"|secretari[oa]|ejecutiv[oa]|ingenier[oa]|abogad[oa]|contador[a]?|consultor[a]?|especialista|lider|gestor[a]?"
    r"|administra(tiv[oa]|dor|dora|cion)|asesor[a]?|profesor[a]?|docente|medic[oa]|enfermer[oa]|recepcionista|soci[oa]"
    r"|area|departamento|dep?to|dpto|servicio|unidad|oficina|seccion|division|centro|facultad|equipo|mesa|setor|sede"
    r"|almacen|bodega|sucursal|recursos|talento|atencion|control|gestion|soporte|empresa|grupo|horario|lunes|impresora|ubicacion"
    r"|av|avda|avenida|calle|c|carrera|paseo|plaza|camino|poligono|edificio|torre|piso|planta|rua|blvd|col|dcha|izda"
    r"|head|manager|officer|engineer|analyst|assistant|associate|lead|specialist|coordinator|advis[eo]r|accountant"
    r"|executive|consultant|administrator|department|team|office|desk|support|street|road|floor|suite|hours|monday"
)
_CONNECTORS = frozenset({"de", "del", "la", "las", "los", "y", "e", "al", "da", "do", "dos", "of", "and", "van", "von"})
_DESCRIBES = re.compile(r"\w+(al|ales|iv[oa]s?|ic[oa]s?|ble|[ae]ri[oa]s?|er[oa]s?|an[oa]s?|ern[oa]s?|ior)|a|to|viernes")
# How a line shows that it tells or asks something: a subject, a verb and its object, a negation or a postscript.
_TELLS = re.compile(
    r"^\W*(el|la|los|las|un|una|mis?|se|hay|lo|les?|me|the|my|it|there|o|a|p\.? ?[ds]|ah|ojo|nota|y|and|btw|otr[oa]"
    r"|pendientes?|faltan?|\w+ (el|la|los|las|mis?|the|my))\b"
    r"|\b(no|ni|sin|ya|nao|estan?|tambien|ademas|tampoco|favor|necesit\w+|siguen?|not|also|please|needs?|still|i)\b"
    r"|n't\b|\?"
)
# No capital makes a name of these: a word that joins or qualifies a statement, or an order about the case itself.
_NEVER_IN_A_NAME = re.compile(
    r"\b(pero|aunque|muy|siguen?|todavia|aun|pendientes?|faltan?|but|very|still|pending"
    r"|(\w+(ar|en)|close|cancel|ignore) "
    r"((el|la|este|the|this) )?(caso|ticket|solicitud|mensaje|case|request|message))\b"
)
_IN_CHARGE_OF = re.compile(r"\b(?:de|del|y|e|of|and) \w+", re.IGNORECASE)
_ADVERTISES = re.compile(
    r"\b(calidad|excelencia|innova\w+|futuro|confianza|compromiso|comprometid[oa]s con|pasion|juntos|lideres|bienestar"
    r"|sostenib\w+|sustentab\w+|solucion(es)? (para|que|integrales)|exito|suenos|prioridad es"
    r"|nuestra (prioridad|mision)"
    r"|(a|para) (su|tu) servicio|servir(le|te)|contigo|tu (salud|vida|hogar|aliado)|vidas|mundo|desde (19|20)\d\d"
    r"|\d+ anos|(sigue|siga|visite|visita|conoce|conozca)nos|certificad[oa]s? iso|qualidade|inovacao"
    r"|quality|excellence|future|trusted|passion|together|sustainab\w+|success|world|lives|since (19|20)\d\d|\d+ years"
    r"|(follow|visit|rate) us|your (\w+ )?partner|registered (in|office)|calific\w+|encuesta|planeta|medio ?ambiente"
    r"|mi horario|my working hours)\b"
)


def segments(line: str) -> list[str]:
    """The parts of a signature's line that are words, without its phone numbers, addresses and codes."""
    words = _NUMBER.sub(" ", CONTACT.sub("|", _CONTACT_LABEL.sub("|", line[:600])))
    return [" ".join(each.split()) for each in _SEPARATOR.split(words) if re.search(r"[^\W\d_]{2}", each)]


def shape(segment: str) -> Shape | None:
    written = re.findall(r"[^\W\d_]+", segment)
    plain = [fold(word) for word in written]
    if not plain or _COURTESY.fullmatch(" ".join(plain)):
        return "name"
    if _NEVER_IN_A_NAME.search(" ".join(plain)):
        return None
    if _TITLE.fullmatch(plain[0]) and all(_fits_a_title(written, plain, at) for at in range(1, len(plain))):
        return "title"
    if len(plain) <= 4 and _TITLE.fullmatch(plain[-1]) and plain[-1].endswith(("er", "or", "st", "nt", "ve", "team")):
        return "title"  # As in "Senior account manager".
    if len(plain) <= 8 and all(word[0].isupper() or word in _CONNECTORS for word in written):
        return "name"
    return None


def is_slogan(line: str) -> bool:
    return len(line) <= 200 and bool(_ADVERTISES.search(fold(line)))


def is_ordinary(line: str) -> bool:
    """Whether `line` has the shape of a name, a job, a place, contact details or a slogan."""
    return is_slogan(line) or all(map(shape, segments(line)))


def is_full_name(line: str) -> bool:
    first = next(iter(segments(line)), "")
    return len(first.split()) > 1 and shape(first) == "name"


def fits_a_card(line: str) -> bool:
    """Whether `line` could stand in the block below a full name. No list holds every job, but none tells a fact."""
    said = fold(_NUMBER.sub("", CONTACT.sub("", line)))
    return len(line) <= 120 and not (_TELLS.search(said) or _NEVER_IN_A_NAME.search(said))


def without_job_titles(line: str) -> str:
    """`line` less what a job or a department is in charge of, such as the fraud in "Analista de Fraude"."""
    for segment in segments(line):
        if shape(segment) == "title":
            line = line.replace(segment, _IN_CHARGE_OF.sub("", segment))
    return line


def _fits_a_title(written: list[str], plain: list[str], at: int) -> bool:
    word = plain[at]
    if written[at][0].isupper() or word in _CONNECTORS or plain[at - 1] in _CONNECTORS:
        return True
    return bool(_TITLE.fullmatch(word) or _DESCRIBES.fullmatch(word) or re.fullmatch(r"asignad[oa]", word))
