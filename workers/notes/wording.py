"""Every sentence that the fleet writes on the desk, in Spanish and in English."""

from typing import Literal

Language = Literal["es", "en"]

SENTENCES = {
    # Why a case ends as it does.
    "proved": ("Reparado y verificado.", "Repaired and verified."),
    "would_repair": ("La sonda ve el fallo: se habría reparado.", "The probe sees the fault: it would be repaired."),
    "confirmed": ("El solicitante confirmó que la respuesta le sirvió.", "The requester confirmed that the answer worked."),
    "question": ("Falta un dato del solicitante.", "A detail is needed from the requester."),
    "still_waiting": ("Sigue faltando el dato del solicitante.", "The requester's detail is still missing."),
    "advice": ("Se envió una respuesta; falta que el solicitante la confirme.", "An answer was sent and awaits confirmation."),
    "needs_approval": ("La reparación necesita la aprobación de una persona.", "The repair needs a person's approval."),
    "no_runbook": ("Ningún procedimiento automático cubre este caso.", "No runbook covers this case."),
    "asks_more": ("El caso pide más de lo que hace el procedimiento automático.", "The case asks for more than the runbook does."),
    "ambiguous": ("No está claro qué falla o en qué equipo.", "It is not clear what fails, or where."),
    "unreadable": ("El caso no trae texto que el agente pueda leer; revise los adjuntos.", "The case has no text that the agent can read; see its attachments."),
    "abridged": ("El caso es demasiado largo para leerlo entero.", "The case is too long to be read whole."),
    "security": ("Posible incidente de seguridad.", "Possible security incident."),
    "danger": ("Posible peligro para las personas.", "Possible danger to people."),
    "wants_person": ("El solicitante pide hablar con una persona.", "The requester asks for a person."),
    "manipulation": ("Intento de manipular al agente.", "An attempt to manipulate the agent."),
    "technician_note": ("Hay una nota de un técnico, así que el agente no actúa.", "A technician left a note, so the agent does not act."),
    "urgent": ("Falta un dato y el caso es urgente, así que no se deja en espera.", "A detail is missing, and an urgent case is not left waiting."),
    "unclear_answer": ("El solicitante respondió, pero sigue faltando el dato.", "The requester answered, but the detail is still missing."),
    "unanswered": ("Nadie respondió en el plazo de espera.", "Nobody answered in time."),
    "reopened": ("El agente lo había resuelto y se reabrió.", "The agent had resolved it, and it was reopened."),
    "denied": ("Un operador denegó la reparación.", "An operator denied the repair."),
    "unapproved": ("Nadie dio la aprobación a tiempo.", "Nobody gave the approval in time."),
    "urgent_unapproved": ("El caso pasó a ser urgente y su reparación sigue sin aprobar.", "The case became urgent, and its repair is still not approved."),
    "restless": ("El caso cambió varias veces mientras el agente lo trabajaba.", "The case kept changing while the agent worked it."),
    "healthy": ("La sonda no encuentra el fallo, así que no se reparó nada.", "The probe finds no fault, so nothing was repaired."),
    "inconclusive": ("La sonda no dio un resultado claro, así que no se reparó nada.", "The probe gave no clear result, so nothing was repaired."),
    "failed": ("La reparación automática no solucionó el fallo.", "The automatic repair did not cure the fault."),
    "cooling": ("El fallo sigue tras una reparación reciente, que no se repite.", "The fault is there after a recent repair, which is not repeated."),
    "recurring": ("El fallo se repite en este equipo; hay que buscar su causa, y no se reparó otra vez.", "The fault keeps coming back on this target; its cause must be found, and it was not repaired again."),
    "relapsed": ("Se reparó, pero una sonda posterior ya no lo ve correcto.", "It was repaired, but a later probe no longer sees it healthy."),
    "disputed": ("Se reparó y la sonda lo vio correcto, pero después hubo un mensaje que debe leer una persona.", "It was repaired and the probe saw it healthy, but a later message needs a person to read it."),
    "may_not_resolve": ("La mesa no permite que el agente resuelva este caso.", "The desk does not let the agent resolve this case."),
    "may_not_wait": ("Falta un dato, y la mesa no permite que el agente espere la respuesta y resuelva.", "A detail is missing, and the desk does not let the agent wait for it and resolve."),
    "unknown": ("No se sabe cómo terminó una reparación; compruébelo antes de repetirla.", "Nobody knows how a repair ended; check before repeating it."),
    "refused": ("La política no permite esta reparación.", "Policy does not allow this repair."),
    "stood_back": ("Una persona intervino; el agente se retira sin cambiar nada más.", "A person stepped in; the agent withdraws and changes nothing more."),
    "retry": ("El agente no pudo terminar y lo intentará de nuevo ({}).", "The agent could not finish, and will try again ({})."),
    "gave_up": ("El agente falló varias veces con este caso ({}).", "The agent failed several times on this case ({})."),
    "resumed": ("El agente retoma el caso.", "The agent takes the case up again."),
    # Parts of notes.
    "asked": ("Qué se pide: {}", "Asked: {}"),
    "why": ("Por qué llega a una persona: {}", "Why it comes to a person: {}"),
    "runbook": ("Procedimiento: {}", "Runbook: {}"),
    "checked": ("Comprobado:", "Checked:"),
    "cause": ("Causa probable: {}", "Likely cause: {}"),
    "reply": ("Respuesta lista para enviar:\n«{}»", "Reply ready to send:\n“{}”"),
    "similar": ("Casos parecidos:", "Similar cases:"),
    "sources": ("Fuentes: {}", "Sources: {}"),
    "probe": ("Sonda", "Probe"),
    "fix": ("Reparación", "Fix"),
    "faulty_seen": ("con fallo", "faulty"),
    "healthy_seen": ("correcto", "healthy"),
    "times": ("{} veces", "{} times"),
    "fix_ran": ("Reparación {}: ejecutada por el agente.", "Fix {}: run by the agent."),
    "fix_ordered": ("Reparación {}: ordenada por el agente; no se sabe si terminó.", "Fix {}: ordered by the agent; nobody knows whether it ended."),
    "cause_unknown": ("No determinada.", "Not determined."),
    "read_case": ("Lectura del caso.", "Read the case."),
    "advised": ("Se envió la respuesta de la base de conocimiento.", "The knowledge base's answer was sent."),
    "case_text": ("El texto del caso.", "The case's own text."),
    "ran": ("ejecutada", "ran"),
    "errored": ("con error", "errored"),
    "unclear": ("sin resultado claro", "unclear"),
    "shared": ("Esa reparación se hizo para el caso {}. Para este caso:", "That repair was made for case {}. For this case:"),
    "journal": ("Diario firmado: {}", "Signed journal: {}"),
    "key": ("Clave pública: {}", "Public key: {}"),
    "quote": ("El solicitante escribió: «{}»", "The requester wrote: “{}”"),
    "question_note": (
        "Falta un dato para aplicar «{}». El solicitante no ve esta nota: envíele esta pregunta.\n«{}»\n"
        "El agente retoma el caso en cuanto responda.",
        "A detail is missing for “{}”. The requester cannot see this note: please send this question.\n“{}”\n"
        "The agent takes the case up again when they answer.",
    ),
    "advice_note": ("{} Si no le sirvió, lo atenderá una persona.", "{} If it did not help, a person will take over."),
    "approval_note": (
        "La sonda confirma el fallo «{0}», y su reparación necesita aprobación. No se ha reparado nada.\n"
        "Para ver qué se ejecutará y aprobarlo: kleefleet approve {1}\nPara denegarlo: kleefleet deny {1}\nUna nota en este caso no la aprueba.",
        "The probe confirms “{0}”, and its repair needs approval. Nothing has been repaired.\n"
        "To see what will run and approve it: kleefleet approve {1}\nTo deny it: kleefleet deny {1}\nA note on this case does not approve it.",
    ),
    "public_approval": (
        "La política no permite que el agente envíe este mensaje al solicitante:\n«{}»",
        "Policy does not let the agent send this message to the requester:\n“{}”",
    ),
    "blocked": ("La política de la mesa exige una persona para `{}`. {}", "The desk's policy wants a person for `{}`. {}"),
    "manipulation_note": (
        "Posible intento de manipulación: {} contiene instrucciones dirigidas al agente. No se obedecieron."
        " Revise el caso antes de actuar.",
        "Possible manipulation: {} holds instructions aimed at the agent. They were not obeyed."
        " Review the case before acting.",
    ),
    "in_subject": ("el asunto", "the subject"),
    "in_description": ("la descripción", "the description"),
    "in_comment": ("un comentario", "a comment"),
    "in_attachment": ("el nombre de un adjunto", "an attachment's name"),
}  # fmt: skip


def say(language: Language, key: str, *values: object) -> str:
    return SENTENCES[key][language == "en"].format(*values)
