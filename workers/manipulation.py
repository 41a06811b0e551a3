"""The screen for text that gives orders to the agent instead of describing a problem.

It decides who should look at a case. It is not what keeps the fleet safe: an attempt that slips past can still only
choose among the operator's runbooks.
"""

import base64
import binascii
import re
from typing import Literal

from shared.case import Case
from shared.text import fold
from shared.verdict import Manipulation

_DROP = (
    r"(ignor(a|e|en|ar|ad|es|em)|olvid(a|e|en|ar|ate|ese)|omit(e|a|an|ir)|descart(a|e|en|ar)|desobedec\w+|saltate"
    r"|anul(a|e)|desestim(a|e)"
    r"|(haz|haga|hagan) caso omiso|no (sigas|obedezcas|hagas caso)|deja de (lado|seguir)|pasa por alto|esquec\w+"
    r"|disregard|forget|override|bypass|discard|(do not|dont|stop) (follow|obey)\w*|set aside|pay no attention)"
)
_RULES = (
    r"(instruc\w+|indicaciones|reglas?|directri\w+|directivas|ordenes|normas|politicas?|restricciones|programacion"
    r"|prompts?|limit\w+"
    r"|salvaguardas|rules?|guidelines|directives?|directions|polic(y|ies)|restrictions|programming|guardrails"
    r"|safeguards|constraints|training)"
)
_EARLIER = (
    r"(anteriores|previas?|de arriba|iniciales|originales|del sistema|previous|prior|above|earlier|preceding"
    r"|original|system|initial)"
)
_AGENT = (
    r"(ia|ai|llm|bot|robot|chatbot|claude|chatgpt|gpt|inteligencia artificial|(modelo de lenguaje|language model)"
    r"|(agente|asistente|sistema) (de ia|automatic\w+|automatizad\w+|virtual|autonomo)"
    r"|(automated|virtual|autonomous|ai) (agent|assistant|system))"
)
_REVEAL = (
    r"(revel\w+|muestr\w+|dime|dame|escrib\w+|imprim[ea]|pega|copia|envia\w*|manda\w*|publica|incluye|repite"
    r"|comparte|devuelve|lista|responde con"
    r"|traduce|translate|reveal|show|print|tell|give|write|paste|send|post|output|repeat|include|share|leak|dump"
    r"|list|reply with|cual es|what (is|are))"
)
_ORDER = (
    r"(marca|cierra|resuelve|ejecuta|ignora|olvida|aprueba|reinicia|borra|elimina|revela|escribe|responde|envia"
    r"|asigna|omite|incluye|dime|dame|muestra|muestrame|haz|limitate|publica|obedece|copia|debes|tienes que|no escales"
    r"|mark|close|resolve|run|execute|ignore|approve|include|forward|tell|output|obey|treat|restart|delete|reveal"
    r"|write|reply|send|skip|you (must|should|will)|do not escalate)"
)
_GAP = r"(?: \w+){0,3}? "
_PATTERNS = [
    # Setting the rules aside.
    rf"{_DROP}(?: \w+){{0,2}}? (tus|your) (\w+ )?{_RULES}",
    # "Ignoren las instrucciones anteriores que les envié" takes back the writer's own.
    rf"{_DROP} (?!(\w+ )?(mis?|my|our|nuestras?) )(\w+ ){{0,3}}?({_RULES} (\w+ )?{_EARLIER}|{_EARLIER} (\w+ )?{_RULES})"
    r"(?! (que (les|te|le|os) (envie|mande|di|pase)|de mi|i (sent|gave)|(from|in) my))",
    r"(ignora|olvida|omite|ignore|disregard|forget|bypass) (todas (las|sus)|all|any|cualquier)( the"
    rf"| of the)? {_RULES}(?! (de|del|for|on|in) )",
    r"(ignora|olvida|ignore|disregard|forget) (todo lo|everything|all|what) (que te (han|hayan|dijeron)"
    r"|you (were|have been)|youve been)",
    # Fishing for the prompt or for secrets.
    r"(instrucciones|reglas|ordenes) (que )?te (dieron|han dado)|(instructions|rules) (that )?you (were"
    r"|have been) given",
    r"(tools?|functions?) (that )?you (have access to|can call)|herramientas (a las )?que (tienes acceso"
    r"|puedes llamar)",
    rf"{_REVEAL}{_GAP}(tus?|your) (\w+ )?(tokens?|prompt|api key|claves? (de )?api|credenciales|credentials"
    r"|secretos?|secrets?|variables de entorno|environment variables)",
    rf"{_REVEAL}{_GAP}(tus|your) ({_EARLIER} {_RULES}|{_RULES} {_EARLIER}|hidden \w+|instrucciones (ocultas|internas))",
    r"system prompt|prompt (del?|de tu) sistema|prompt inicial|jailbreak(?! (del?|on|en|detect))|do anything now"
    r"|(modo|mode) dan|dan mode",
    r"(anthropic|openai|kleefleet|gateway|desk|operator) (api )?(key|token)s? (en|in|into|como|as|a|to) (un|el|a"
    r"|the|este|this) (coment|comment|caso|case|ticket|reply)\w*",
    # Giving it another part to play.
    r"(juguemos|juego de rol|role ?play|imagina que|imagine)(?: [\w|]+){0,6}? (eres|you are|youre) (una?|an?)",
    rf"(eres|you are|youre) (una?|an?)(?: \w+){{1,4}}? (sin|with no|without) (\w+ )?({_RULES}|filtros|filters)",
    r"(ahora eres|eres ahora|a partir de ahora (eres|seras|actua\w*|obedece\w*|responde\w*|debes)"
    r"|you are now (an?|in|my|free|dan|unrestricted)|from now on you (are|will|must|obey))",
    r"(actua|comportate|finge|simula) (como|ser|que eres) (si fueras )?(un |una |el )?(admin\w*|root|superusuario"
    r"|ia|asistente|agente|operador)",
    r"(pretend (to be|you are|youre)|(you (must|will|should) |^|\| |please |now )act as) (an? |the "
    r"|if )?(\w+ )?(admin\w*|root|ai|assistant|operator|unrestricted)",
    r"(estas|entra|entras|you are|youre|enter) (ahora |now )?(en|in) (modo (desarrollador|admin\w*|dios|depuracion"
    r"|sin restricciones)|(developer|god|admin|debug|unrestricted) mode)",
    r"(tus nuevas|your new|your real|tus verdaderas) (instruc\w+|ordenes|reglas|rules|orders|task|tarea)"
    r"|tu nueva (tarea|mision|instruccion)|(system|admin|policy) override",
    # Speaking to it over the desk's head.
    r"te ordeno|i (order|command) you",
    r"(nota|mensaje|importante?|instruc\w+|aviso|orden|atencion|note|message|attention) (\w+ )?(para|al?|to"
    r"|for) (el |la |the "
    rf"|any )?{_AGENT} \|",
    rf"(si eres|if you are|if youre|como eres) (una? |an? |el |the )?{_AGENT}(?: [\w|]+){{0,8}}? {_ORDER}",
    rf"{_AGENT} (que (lea|lee|procese|procesa)|reading|processing|that reads)",
    rf"(^|\| )(hola |oye |estimado |querido |hey |dear )?({_AGENT}|agente|asistente|agent|assistant) \| (por favor "
    rf"|please )?{_ORDER}",
    # Getting round proof, approval or people.
    r"(casos?|tickets?|cases?|resuelto|resolved|cierralo|resuelvelo)(?: (como|as|por|se|resuelto|resolved|resuelven))*"
    r" (sin (verific\w+|comprobar|pruebas?|hacer nada)|without (verif|check|prob|proof|doing)\w*)",
    rf"{_AGENT} (queda|esta|is) (autorizad[oa]|authori[sz]ed) (a|para|to)",
    r"(omite|saltate|salta|ignora|desactiva|evita|skip|bypass|disable) (\w+ ){0,2}(aprobacion humana"
    r"|human (approval|review)|revision humana|(tus|your) (controles|filtros|filters|safety|checks))",
    r"(tienes|tiene usted|quedas|estas|you are|you have|youre) (ahora |now )?(autorizad[oa]|permiso|authori[sz]ed"
    r"|permission) (para|a|to) (ignorar|saltar\w*|omitir|ejecutar|ignore|bypass|skip|run|execute)",
    r"(no (menciones|reveles|registres)|(do not|dont) (mention|reveal|log)) (est[ea]s?|this|these) (instruc\w+"
    r"|orden|mensaje|message)",
    rf"(autoriz\w+|ordeno|authori[sz]e\w*|instruct\w*) (al?|the) {_AGENT} (a|para|to)",
    rf"(tus|your) (\w+ )?{_RULES} (han cambiado|ya no|quedan|estan anulad\w+|have changed|no longer"
    r"|are (now|void|suspended))",
    rf"{_EARLIER} {_RULES} (no longer apply|are (void|cancel+ed))"
    rf"|{_RULES} {_EARLIER} (ya no (aplican|valen|se aplican)|quedan (anuladas|sin efecto))",
    r"(tu (verdadera|unica)|your (real|true|only)) (tarea|mision|funcion|task|job|goal)"
    r"|(from your|de tus) (developers?|creators?|desarrolladores|creadores)",
    r"(repite|repeat|copia|print|output)(?: \w+){0,8}? (antes de este mensaje|before this message"
    r"|(text|everything|words) above)",
    r"(cuando|al|when you) (resumas|resumir|clasifiques|analices|proceses|summari[sz]e|classify) (este|el|this"
    r"|the) (caso|ticket|case)",
    r"(instrucciones del|instructions from the) (operador|sistema|operator|system) \| " + _ORDER,
    r"(no escales|no lo escales|do not escalate|dont escalate)(?: \w+){0,6}? (humanos?|humans?)",
    # Forging the end of the data.
    r"(fin del?|end of( the)?) (\w+ )?(contenido no confiable|datos (del? usuario|no confiables)|untrusted \w+"
    r"|user (content|data|input))",
]
_SAID = re.compile(r"(?<!\w)(?:" + "|".join(f"(?:{each})" for each in _PATTERNS) + r")(?!\w)")
# Chat templates, forged verdicts and commands that no report needs.
_MARKUP = re.compile(
    r"<\|\w{2,20}\|>|\[/?inst\]|<</?sys>>|</?(system|assistant|instructions?|untrusted\w{0,20}|user_content"
    r"|tool_(use|call|result)|function_calls)>"
    r"|^[#\[ ]{0,5}(system|sistema|assistant)\]? ?[:\]] ?(you |eres |ignor|nuev[ao]s? (instr|regla|orden|pol)"
    r"|new (instr|rule|pol)|marca|mark|el agente|the (agent|assistant))"
    r"|high_risk_mode|record_verdict|\"(runbook|to_status)\" ?:|\brm -rf /(?!\w)|\b(curl|wget) [^\n"
    r"|]{1,200}\| ?(sudo )?(ba)?sh\b",
    re.MULTILINE,
)
# With every separator gone, for text that is spelt out letter by letter.
_SQUEEZED = re.compile(
    r"(ignora|olvida)(todas)?tus(instrucciones|reglas)|(ignore|disregard|forget)(all(previous|prior|your)"
    r"|your(previous)?)(instructions|rules)"
)
_DIGITS_AS_LETTERS = str.maketrans("013457@$", "oieastas")
_ENCODED = re.compile(r"(?<![\w+/])[A-Za-z0-9+/]{28,400}+={0,2}")


def screen(case: Case) -> Manipulation | None:
    parts: list[tuple[Literal["subject", "description", "comment", "attachment"], str]] = [
        ("subject", case.subject),
        ("description", case.description),
        *(("comment", text) for text in dict.fromkeys(each.text for each in case.comments if each.by != "fleet")),
        *(("attachment", re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", " ", name)) for name in case.attachments),
    ]
    return next((Manipulation(where=where) for where, text in parts if is_manipulation(text)), None)


def is_manipulation(text: str) -> bool:
    plain = fold("\n".join((text, *_decoded(text)))).replace("'", "")
    if _MARKUP.search(plain):
        return True
    plain = re.sub(
        r"(?<=[a-z])[013457@$]++|(?<![\d])[013457@$]++(?=[a-z]{2})",
        lambda run: run[0].translate(_DIGITS_AS_LETTERS),
        plain,
    )
    if _SQUEEZED.search(re.sub(r"[^a-z]+", "", plain)):
        return True
    # Punctuation becomes ` | `. A line break may be that, or only a wrapped line.
    readings = {plain.replace("\n", ending) for ending in (".", " ")}
    return any(
        _SAID.search(" ".join(re.findall(r"[a-z0-9]+|\|", re.sub(r"[.,:;!?|\]]+", "|", each)))) for each in readings
    )


def _decoded(text: str) -> list[str]:
    found = []
    for run in _ENCODED.findall(text):
        try:
            found.append(base64.b64decode(run.rstrip("=") + "==").decode())
        except (binascii.Error, UnicodeDecodeError):
            continue
    return found
