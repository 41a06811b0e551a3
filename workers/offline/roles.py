"""What one clause means for one runbook."""

import re
from enum import Enum

from workers.offline.clauses import Clause
from workers.offline.lexicon import Term
from workers.offline.profile import LINKS, VAGUE, Profile


class Role(Enum):
    REPORT = "reports the fault"
    CONTEXT = "is context"
    UNKNOWN = "is not understood"
    ELSEWHERE = "is about something that works"
    UNREAL = "speaks of the fault as past or supposed"
    OVER = "says that the fault is gone"
    OTHER_FAULT = "reports another fault"
    ASKS = "asks for something else"
    HOLDS = "asks not to act"


# Failures that follow from almost any fault, and say nothing new unless they name another thing.
_KNOCK_ON = frozenset({"trouble", "down", "reach", "out", "appear", "stuck"})
_CHORES = frozenset({"send", "receive", "save", "login", "start", "sync"})
_SETTING = frozenset({"computer", "network", "site", "cable"})
_TIMING = re.compile(
    r"\b(antes de|despues de|a partir|a las|esta (noche|tarde)|manana|fin de semana|fuera de|solo|cuando (yo|les|termin\w+)"
    r"|before|after|tonight|tomorrow|weekend|only|at \d+\w*|later|luego|mas tarde)\b"
)
_NEW = re.compile(r"\b(nuev[oa]s?|new|mas|more|extra|adicional\w*|spare)\b")


class Reader:
    """Reads clauses against one runbook. `values` are the placeholders of that runbook's parameters."""

    def __init__(self, profile: Profile, values: set[str]) -> None:
        self._profile = profile
        self._own = (profile.nouns - VAGUE) | values

    def role(self, clause: Clause, before: tuple[Clause, Role] | None) -> Role:
        if clause.forbids or "hold" in clause.kinds or ("restart" in clause.kinds and _TIMING.search(clause.text)):
            return Role.HOLDS
        if "withdraws" in clause.kinds and not self._in_symptoms(clause, "withdraws"):
            return Role.HOLDS
        if self._asks_more(clause):
            return Role.ASKS
        if clause.faults:
            return self._fault(clause, before)
        if clause.works or clause.denied:
            return self._health(clause, before)
        return self._remark(clause, before)

    def _in_symptoms(self, clause: Clause, kind: str) -> bool:
        """The operator's own wording is never an objection."""
        return all(term.text in self._profile.wording for term in clause.terms if term.kind == kind)

    def _foreign(self, nouns: list[Term]) -> set[str]:
        return {term.key for term in nouns if term.kind in ("thing", "value")} - self._own

    def _asks_more(self, clause: Clause) -> bool:
        kinds = clause.kinds
        if "how" in kinds and not self._in_symptoms(clause, "how"):
            return True
        if "work" in kinds and not self._in_symptoms(clause, "work"):
            own_doing = (
                clause.personal and clause.faults or kinds & {"tried", "must"} or (clause.personal and "neg" in kinds)
            )
            if not own_doing and not re.search(r"\b(despues de|tras|al|after) \w+", clause.text):
                return True
        if kinds & {"mend", "restart"} and not kinds & {"tried", "neg"}:
            objects = [term for term in clause.core if term.kind == "word"] if "det" in kinds else []
            unknown = {term.key for term in objects} - self._own and not self._own & clause.nouns
            return bool(
                self._foreign(clause.core + clause.aside) - _SETTING
                or self._foreign(clause.core)
                or unknown
                or "other" in kinds
            )
        if kinds & {"asks", "wants"} and not clause.faults:
            return not self._is_mere_need(clause)
        return (
            clause.question
            and not clause.faults
            and not clause.verbless
            and not kinds & {"chat", "tried"}
            and not clause.works
        )

    def _is_mere_need(self, clause: Clause) -> bool:
        """ "Necesito imprimir hoy" and "la necesitamos para facturar" ask for the repair and no more."""
        at = next(at for at, term in enumerate(clause.terms) if term.kind in ("asks", "wants"))
        rest = clause.terms[at + 1 :]
        head = next(
            (
                term
                for term in rest
                if term.kind not in ("filler", "det", "now", "be", "can", "people", "asks", "already")
                and term.text not in ("to", "a")
            ),
            None,
        )
        if self._foreign(clause.core) - ({"office"} if "action" in clause.kinds else set()) and not (
            self._own & LINKS and "action" in clause.kinds
        ):
            return False
        if head is None or head.kind in ("purpose", "chat", "over", "well", "past"):
            return True
        if head.kind == "prep":
            return clause.terms[at].kind == "wants" and not self._foreign(clause.aside)
        if head.kind == "action":
            if head.text in ("acceso", "access") or _NEW.search(clause.text):
                return False
            return head.key in self._profile.faults | {"down"} or (
                clause.terms[at].kind == "wants" and head.key in _CHORES | {"reach", "out"}
            )
        if clause.terms[at].kind == "asks":
            return False
        if head.kind == "doc" or head.key in self._own:
            return not _NEW.search(clause.text) and rest[0].text not in ("un", "una", "a", "an")
        own_errand = re.search(r"[aei]r(l[oa]s?)?$", head.text) or rest[0].text == "to"
        return bool(own_errand) and rest[0].text != "que" and head.text not in ("saber", "know", "tener", "have")

    def _fault(self, clause: Clause, before: tuple[Clause, Role] | None) -> Role:
        profile = self._profile
        ours = clause.faults & profile.faults
        strange = clause.faults - profile.faults - _KNOCK_ON
        if clause.personal or clause.explained:
            strange = {fault for fault in strange - _CHORES if " " not in fault}
        if strange:
            return Role.OTHER_FAULT
        if self._is_about_something_else(clause):
            consequence = clause.explained or (self._own & LINKS and clause.faults <= {"reach", "appear"} | _CHORES)
            return Role.CONTEXT if consequence and "also" not in clause.kinds else Role.OTHER_FAULT
        if not ours:
            return Role.OTHER_FAULT if "also" in clause.kinds and not clause.personal else Role.CONTEXT
        if clause.past or clause.supposed:
            return Role.UNREAL
        if not self._own & clause.nouns:
            # With no subject of its own it speaks of the last thing named, which must not be another.
            if before and before[1] is Role.ELSEWHERE and clause.joint:
                return Role.CONTEXT
            if any(term.kind == "generic" for term in clause.core) and "generic" not in profile.nouns:
                return Role.CONTEXT
        return Role.REPORT

    def _is_about_something_else(self, clause: Clause) -> bool:
        named = bool(self._own & clause.nouns)
        if self._foreign(clause.core) - (
            {"computer", "office"} if "print" in clause.faults & self._profile.faults else set()
        ):
            return True
        if self._names_another(clause):
            return True
        if (
            self._foreign(clause.aside) - _SETTING - {"screen"}
            and not named
            and not clause.faults & (self._profile.named - _KNOCK_ON)
        ):
            return True
        if (
            self._own & {term.key for term in clause.core}
            or clause.faults & {"print", "out", "stuck"}
            or clause.personal
        ):
            return False
        return any(term.kind == "word" for term in self._subject(clause)) and not any(
            term.kind == "generic" for term in clause.core
        )

    @staticmethod
    def _subject(clause: Clause) -> list[Term]:
        """Core nouns before the fault, or after it behind an article."""
        fault = next((at for at, term in enumerate(clause.terms) if term.kind in ("neg", "state")), 0)
        after = [
            term
            for before, term in zip(clause.terms[fault:], clause.terms[fault + 1 :], strict=False)
            if before.kind == "det"
        ]
        return [term for term in (*clause.terms[:fault], *after) if term in clause.core]

    @staticmethod
    def _names_another(clause: Clause) -> bool:
        """ "La otra", but not "desde otro equipo"."""
        kinds = [term.kind for term in clause.terms]
        if "other" not in kinds:
            return False
        at = kinds.index("other")
        return (
            "prep" not in kinds[max(0, at - 2) : at] and "people" not in kinds[at : at + 2] and "have" not in kinds[:at]
        )

    def _health(self, clause: Clause, before: tuple[Clause, Role] | None) -> Role:
        if clause.past and "over" not in clause.works:
            return Role.CONTEXT
        named = self._own & {term.key for term in clause.core}
        colleagues = (
            "other" in clause.kinds
            and ("people" in clause.kinds or not named)
            and clause.works & (self._profile.named - {"down"})
        )
        if (
            "other" in clause.kinds
            and colleagues
            and (clause.nouns & {"computer"} or re.search(r"\b(les|demas|people|users)\b", clause.text))
        ):
            return Role.OVER  # It works for others, so the fault is not the runbook's.
        if "other" in clause.kinds or "meanwhile" in clause.kinds or (self._foreign(clause.core) and not named):
            return Role.ELSEWHERE
        if clause.denied:
            return Role.OVER if clause.denied & self._profile.faults else Role.CONTEXT
        if clause.works <= {"well"} and not named and not clause.kinds & {"already", "now"}:
            return Role.CONTEXT
        if clause.works & (self._profile.faults | {"over", "down"}) or clause.works == {"well"}:
            return Role.OVER
        return Role.CONTEXT

    def _remark(self, clause: Clause, before: tuple[Clause, Role] | None) -> Role:
        kinds, foreign = clause.kinds, self._foreign(clause.core)
        if "meanwhile" in kinds:
            return Role.ELSEWHERE
        if before and clause.joint in ("and", "pause") and (clause.verbless or clause.terms[0].text in ("ni", "nor")):
            last, role = before
            if foreign or (
                clause.joint == "and" and ("det" in kinds or "other" in kinds) and not self._own & clause.nouns
            ):
                # A list goes on: "reinicié el equipo y el router", "revisen la impresora y el monitor".
                if last.kinds & {"mend", "restart", "asks", "wants"} and "tried" not in last.kinds:
                    return Role.ASKS
                if (
                    role is Role.REPORT
                    and not foreign <= {"office"}
                    and not (self._own & LINKS and "reach" in last.faults and not clause.core)
                ):
                    return Role.OTHER_FAULT
                if not last.verbless:
                    return Role.CONTEXT
        if re.search(r"\b(tampoco|tambien|igual|lo mismo|too|either|neither|same)\b", clause.text) and not kinds & {
            "tried",
            "people",
        }:
            if foreign or self._names_another(clause) or re.match(r"(la|el) (de|del)\b", clause.text):
                return Role.OTHER_FAULT
        if kinds & {"tried", "must"} or (
            "have" in kinds and foreign <= _SETTING | {"supplies", "internet", "wifi"} and "also" not in kinds
        ):
            return Role.CONTEXT
        if foreign - _SETTING or (foreign and not clause.verbless and "word" in kinds):
            return Role.OTHER_FAULT
        if "word" not in kinds or ("also" not in kinds and kinds & {"chat", "value", "mend", "restart", "wants"}):
            return Role.CONTEXT
        if "also" in kinds and "people" not in kinds:
            return Role.ASKS
        return Role.UNKNOWN if clause.core and not (clause.verbless and before) and "be" not in kinds else Role.CONTEXT
