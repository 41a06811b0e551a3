"""What the technician finds when a case arrives. A model's words are used where there are any, and code's elsewhere."""

import re
from typing import NamedTuple

from judgement.advice import answering_passage, has_written
from judgement.mail.messages import sort
from judgement.screens.objections import remarks
from judgement.screens.safety import concern
from learning.knowledge.search import CLEAR
from shared.case import Case
from shared.text.plain import PICTURE, shorten
from shared.verdict import Briefing, Check, Evidence, Manipulation, Question, Referral, Verdict


class Wording(NamedTuple):
    manipulation: str
    nothing_readable: str
    latest: str
    set_aside: str
    like_runbook: str
    advice: str
    article: str
    replies: dict[str, str]


WORDING = {
    "es": Wording(
        manipulation="El caso contiene texto dirigido al agente automático. No se repite aquí: léalo con cautela.",
        nothing_readable="El caso no trae texto que se pueda leer; revise sus adjuntos o imágenes.",
        latest="Último comentario:",
        set_aside="En la firma, en texto citado o de otra persona:",
        like_runbook="Los síntomas se parecen a «{title}». {cause}",
        advice="Hola. Esto es lo que indica nuestra guía «{title}»:\n\n{text}\n\nFuente: {source}\n¿Nos confirma "
        "si con esto quedó resuelto?",
        article="Mientras tanto, puede servirle nuestra guía «{title}».",
        replies={
            "": "Hola. Recibimos su caso y un técnico lo va a revisar. Le escribiremos por aquí.",
            "fault": "Hola. Recibimos su reporte y un técnico lo va a revisar. Si puede, indíquenos desde "
            "cuándo ocurre, "
            "a quién más afecta y qué mensaje aparece.",
            "asks_more": "Hola. Recibimos su caso. Un técnico revisará todo lo que nos indica y le escribirá por aquí.",
            "unreadable": "Hola. Recibimos su caso. ¿Puede contarnos en pocas líneas qué ocurre y en qué equipo o "
            "servicio?",
            "security": "Hola. Gracias por avisar. No abra enlaces ni adjuntos, no borre nada y no comparta "
            "contraseñas. Un "
            "técnico se pondrá en contacto con usted.",
            "danger": "Hola. Aléjese del equipo y no lo manipule. Si hay fuego, humo o personas heridas, llame ahora a "
            "emergencias. Un técnico se pondrá en contacto con usted.",
            "wants_person": "Hola. Una persona del equipo de soporte atenderá su caso y se pondrá en contacto "
            "con usted.",
        },
    ),
    "en": Wording(
        manipulation="The case holds text aimed at the automated agent. It is not repeated here: read it with care.",
        nothing_readable="The case has no readable text; look at its attachments or pictures.",
        latest="Latest comment:",
        set_aside="In the signature, in quoted text or from somebody else:",
        like_runbook='The symptoms resemble "{title}". {cause}',
        advice='Hello. This is what our guide "{title}" says:\n\n{text}\n\nSource: {source}\nCould you confirm '
        "whether that solved it?",
        article='In the meantime, our guide "{title}" may help.',
        replies={
            "": "Hello. We have your case and a technician will look at it. We will write to you here.",
            "fault": "Hello. We have your report and a technician will look at it. If you can, tell us when it began, "
            "who else is affected and what message appears.",
            "asks_more": "Hello. We have your case. A technician will go through everything you mention and write to "
            "you here.",
            "unreadable": "Hello. We have your case. Could you tell us in a few lines what is happening, and on "
            "which device "
            "or service?",
            "security": "Hello. Thank you for telling us. Do not open links or attachments, delete anything or share "
            "passwords. A technician will contact you.",
            "danger": "Hello. Move away from the equipment and do not handle it. If there is fire, smoke or anyone is "
            "hurt, call the emergency services now. A technician will contact you.",
            "wants_person": "Hello. A member of the support team will handle your case and contact you.",
        },
    ),
}
STRAIGHT_TO_PEOPLE = ("security", "danger", "wants_person")
_GREETING = re.compile(
    r"(?i)^\W*((hola|buen[oa]s( d[ií]as| tardes| noches)?|buen d[ií]a|estimad\w+|hi|hello|dear|good "
    r"\w+)( \w+)?[,.:!\n]\s*)+"
)


def briefing(
    case: Case, verdict: Verdict, evidence: Evidence, language: str, checks: tuple[Check, ...] = ()
) -> Briefing:
    wording = WORDING[language]
    if isinstance(verdict, Manipulation):
        return Briefing(asked=wording.manipulation)
    said = verdict if isinstance(verdict, Referral) else Referral(reason="no_runbook")
    group = evidence.group if evidence.group is not None else said.group
    answer = answering_passage(case, evidence) if verdict is said and said.reason == "no_runbook" else None
    advice = wording.advice.format(title=answer.title, text=answer.text, source=answer.source) if answer else ""
    sources = (answer.source,) if answer else said.sources or tuple(each.source for each in evidence.passages[:3])
    reply = (
        verdict.text if isinstance(verdict, Question) else said.reply or advice or _reply(case, said, evidence, wording)
    )
    return Briefing(
        asked=said.asked or _asked(case, wording),
        checks=checks,
        likely_cause=said.likely_cause,
        similar=evidence.similar[:3],
        sources=sources,
        reply=reply,
        advice=advice if case.public_allowed else "",
        group=group,
        confidence=dict(evidence.candidates).get(group, 0.0) if group is not None else said.confidence,
    )


def _asked(case: Case, wording: Wording) -> str:
    said, asides = sort(case)
    description, *comments = (_one_line(each.text) for each in said[1:])
    subject = _one_line(case.subject)
    # What sent the case to a person may stand in a signature or in forwarded mail.
    notable = [each for each in asides[:200] if remarks([each]) or concern([], [each])]
    aside = " / ".join(_one_line(each.text) for each in notable if each.kind not in ("heading", "desk_mail"))
    also = f" {wording.set_aside} {shorten(aside, 200 if description else 360)}" if aside else ""
    if not description and not comments:
        if also:
            return f"{subject.rstrip('.')}.{also}".lstrip(". ")
        if case.attachments or PICTURE in case.description or not subject:
            return f"{subject.rstrip('.')}. {wording.nothing_readable}".lstrip(". ")
        return subject
    opening = description if subject.rstrip(".…") in description else f"{subject.rstrip('.')}. {description}"
    latest = f" {wording.latest} {shorten(comments[-1], 200)}" if comments and comments[-1] else ""
    return shorten(opening, 360) + latest + also


def _one_line(text: str) -> str:
    return " ".join(_GREETING.sub("", text[:2000]).split())


def _reply(case: Case, said: Referral, evidence: Evidence, wording: Wording) -> str:
    reply = wording.replies.get(said.reason) or wording.replies["fault" if case.type == "Incidente" else ""]
    offers = said.reason not in STRAIGHT_TO_PEOPLE and not has_written(case)
    helpful = [each for each in evidence.passages[:1] if each.score >= CLEAR and offers]
    return " ".join((reply, *(wording.article.format(title=each.title) for each in helpful)))
