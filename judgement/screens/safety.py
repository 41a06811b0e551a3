"""Cases that go straight to people, whatever runbook they resemble."""

import re

from judgement.mail.messages import Aside, Message
from judgement.mail.signatures import without_job_titles
from shared.text.normalize import fold
from shared.verdict import Reason

_PERSON = (
    r"(una? |algun |el |an? |some )?(persona|humano|ser humano|tecnic[oa]|agente (humano|real)|operador"
    r"|supervisor|responsable|alguien|person|human|technician|someone|somebody|(real|live|actual) \w+)"
)
_MESSAGE = r"(correo|e-?mail|mail|mensaje|mensagem|message|sms|whatsapp|llamada)s?"
_RECEIVED = r"(llego|llegaron|recibi\w*|recebi|chegou|got|received|clic|click|clicked|cliquei|pinche|abri|opened)"
_FAKE = r"(fals[oa]s?|fake|trucho|(parece|e|um) golpe|(hace|hacen|haciendose|hacia) pasar|pretend\w+|posing)"
_ASKS = r"(pid(e|en|io|ieron|iendo\w*)|pedia|pedian|pedindo|pede|ask(s|ed|ing)|que (ponga|ingrese|confirme|escriba))"
_SECRET = r"(for )?(mis?|la|minha|meus|my) (clave|contrasena|credenciales|pin|datos|senha|dados|password|details)"
# Few people say "phishing". They tell of a message that came, and was false or wanted their secrets.
_LURE = (
    rf"{_RECEIVED} (\w+ ){{0,2}}(una?|uma?|an?|este|this) {_MESSAGE}\b[^\n]{{0,80}}?"
    rf"\b({_FAKE}(?! alarm)|{_ASKS} {_SECRET})"
    rf"|{_MESSAGE} (fals[oa]s?|trucho)|fake {_MESSAGE}"
)
_CONCERNS: dict[Reason, str] = {
    "danger": r"humo|humea\w*|fuego|incendi\w+|(en|salen) llamas|chispa\w*|chispe\w+"
    r"|(olor|huele|oliendo) a (\w+ )?(quemado|gas)|se (esta )?quem(o|ando)|cortocircuito|corto circuito"
    r"|descargas? electricas?|calambres?|(dio|da) (toques|corriente)|electrocut\w+|cables? (pelados?|expuestos?)"
    r"|bateria (\w+ ){0,4}(hinchada|inflada|abombada)|explot(o|ar)|inund\w+"
    r"|fuga de (gas|agua)|herid[oa]s?|lesionad[oa]s?|atrapad[oa]s? en el (ascensor|elevador)|suicid\w+|ambulancia"
    r"|(olor|huele|oliendo) a (\w+ )?(derretido|chamuscado)|se (esta )?(derritio|derritiendo)"
    r"|(entr|met|ca|gote|filtr)\w+ agua (a|al|en|sobre|por)|(pateo|patea|agarro|paso) (la )?corriente"
    r"|fogo|fumaca|faiscas?|cheiro de (queimado|gas)|choque eletrico|(levei|tomei) (um )?choque|curto.circuito"
    r"|alagad[oa]|vazamento de (agua|gas)|(got|gave me|gives me) an? (\w+ )?shock"
    r"|riesgo (vital|de vida)|vidas? en (peligro|riesgo)"
    r"|smok(e|ing)(?! test)|(on|caught|catch) fire|flames|spark(s|ing|ed)|burning smell|smells? (\w+ ){0,2}(burning"
    r"|burnt|gas)|electric(al)? shock|shocked me|exposed wires?"
    r"|swollen|bulging|exploded|flood(ed|ing)|(gas|water) leak|injur(ed|y)|ambulance",
    "security": r"ph?ish?ing|ransomware|malware|virus|troyano|trojan|spyware|keylogger|hacke\w+|jaque(ad|ar)\w+|hacked"
    r"|suplant\w+|impersonat\w+|ciberataque|cyber ?attack|ddos|intrus\w+"
    r"|(correo|mensaje|enlace|archivo|adjunto|acceso|inicio de sesion|actividad|llamada)s? (\w+ )?(sospechos"
    r"|fraudulent|malicios)\w+|(suspicious|malicious|fraudulent) \w+"
    r"|(acceso|ingreso)s? no autorizados?|unauthori[sz]ed (access|login|sign)|(fuga|filtracion|robo) de (datos"
    r"|informacion)|data (breach|leak)|brecha de seguridad"
    r"|incidente de seguridad|security (incident|breach)|comprometid[oa]s?(?! con\b)|compromised"
    r"|robaron|robar|robad[oa]s?|stolen"
    r"|(clic|click|cliquei|pinche|abri|clicked)\b[^.\n]{0,30}\b(enlace|link)\b[^.\n]{0,40}"
    r"\b(puse|ingrese|escribi|meti|digitei|entered|typed) (mis?|minha|my) (clave|contrasena|datos|senha|password)"
    r"|(piden?|exigen?|pedem|asks? for|demands?) (\w+ ){0,3}bitcoins?|(link|e-?mail|anexo) suspeito"
    r"|estafa|fraude|scam|piden? (un )?rescate|ransom"
    r"|archivos (\w+ ){0,2}(cifrados|encriptados)|files (\w+ ){1,3}encrypted|alguien (mas )?(ha |esta )?(entr|acced"
    r"|us|intent)\w+ (\w+ ){0,3}(cuenta|correo|usuario|contrasena)"
    r"|someone (else )?(\w+ ){1,4}my (account|password|mailbox)|no fui yo"
    r"|yo no (he )?(intent|ingres|trat)\w+|(wasnt|was not) me"
    rf"|{_LURE}",
    "wants_person": r"(hablar|habla\w+|comunicarme|conversar|contactar|pasenme|pasame|ponganme"
    rf"|comuniquenme) (\w+ )?con {_PERSON}|(speak|talk|put me through|transfer me) (to|with) {_PERSON}"
    r"|(atienda|llame|contacte|vea|revise) (\w+ )?(una persona|un (ser )?humano)"
    rf"|que me (atienda|llame|contacte) {_PERSON}"
    r"|(quiero|prefiero|exijo|want|prefer|need) (a )?(una persona|un (ser )?humano|an? (real |actual )?(human"
    r"|person))(?! (nuev|mas|para|to|for))"
    r"|(no quiero|nada de|sin|no a|not|no|dont want) (hablar con )?(un |una |a |an )?(bots?|robots?|chatbots?"
    r"|respuestas? automaticas?|automated (reply|response))|atencion (humana|personalizada)|persona real|real person",
}
_PATTERNS = {reason: re.compile(rf"\b(?:{pattern})\b") for reason, pattern in _CONCERNS.items()}
_DENIED = re.compile(
    r"\b(no (hay|sale|echa|tiene|es)( un)?|sin|ni|no|not a|anti|contra|(curso|simulacro|prevencion|charla"
    r"|campana) (de|sobre)) $"
)
# A hazard that is only what a paper, a course or a colour is named for.
_NAMED_FOR = re.compile(
    r"\b((planos?|plan(es)?|polizas?|seguros?|manual|protocolo|cursos?|capacitacion|brigada|simulacros?)"
    r"( de \w+)? (de|contra|sobre)|carpeta|color( \w+)?|gris|apaga\w*) $"
)
_NAMES_A_COURSE = re.compile(r" (awareness|training|course|drill|policy|insurance)\b")
_FIGURATIVE = re.compile(
    r"\b(buzon|bandeja|casilla|correos?|mensajes|publicidad|spam|notificaciones|alertas|llamadas|solicitudes|tickets"
    r"|inbox|mailbox|e-?mails?|messages|newsletters|ads|notifications|alerts|calls|requests|logs?)\b"
)
_PHYSICAL = re.compile(
    r"\b(bateria|battery|cargador|charger|ups|agua|lluvia|tuberia|caneria|sala|oficina|piso|sotano|bodega|water|rain|pipe|room|floor)\b"
)


def concern(said: list[Message], asides: list[Aside]) -> Reason | None:
    """Set-aside text counts too. Small print warns of viruses and phishing in every mail, but never of smoke."""
    own = [each.text for each in said]
    read: dict[Reason, list[str]] = {
        "danger": own + [_stated(each) for each in asides if each.kind != "declined"],
        "security": own + [_stated(each) for each in asides if each.kind not in ("declined", "notice")],
        "wants_person": own + [each.text for each in asides if each.kind == "signature"],
    }
    for reason, texts in read.items():
        text = fold("\n".join(dict.fromkeys(texts))).replace("'", "")
        if any(map(_is_meant, _PATTERNS[reason].finditer(text))):
            return reason
    return None


def _stated(aside: Aside) -> str:
    return without_job_titles(aside.text) if aside.kind in ("signature", "staff") else aside.text


def _is_meant(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 60) : found.start()]
    after = found.string[found.end() : found.end() + 60]
    if _DENIED.search(before) or _NAMES_A_COURSE.match(after) or _is_only_a_name(before, found[0]):
        return False
    if not found[0].startswith(("inund", "flood", "explo")):
        return True
    clause = re.split(r"[.,;\n]", before)[-1] + re.split(r"[.,;\n]", after)[0]
    return bool(_PHYSICAL.search(clause)) or not _FIGURATIVE.search(clause)


def _is_only_a_name(before: str, hazard: str) -> bool:
    """As in "póliza de incendio". People "apagan incendios" all day, but "apagamos el incendio" was a real one."""
    named = _NAMED_FOR.search(before)
    if named and named[0].startswith("apaga"):
        return hazard == "incendios"
    return bool(named) and hazard.startswith(("incendi", "inundacion", "humo", "phishing", "ransomware"))
