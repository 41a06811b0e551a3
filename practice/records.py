"""What the practice desk keeps: its catalogues, its cases and its ledger of calls."""

from dataclasses import dataclass, field
from typing import Any, Literal

from shared.case import State

Json = dict[str, Any]
Role = Literal["requester", "technician", "agent"]

# The Ids follow no order, so that a client which guesses them fails.
STATES: dict[State, tuple[int, str]] = {
    "new": (31, "Nuevo"),
    "open": (12, "Abierto"),
    "working": (47, "En progreso"),
    "waiting": (25, "En espera"),
    "resolved": (58, "Resuelto"),
    "closed": (9, "Cerrado"),
}
PRIORITIES = {1: "Baja", 2: "Media", 3: "Alta", 4: "Urgente"}
GROUPS = {1: "Mesa de servicio", 2: "Redes", 3: "Equipos", 4: "Aplicaciones", 5: "Cuentas y accesos", 6: "Seguridad"}
SERVICE = "Agente automático"
TECHNICIAN = "Marta Quintero"
STAFF = {SERVICE: 900, TECHNICIAN: 14, "Iván Cárdenas": 15}


@dataclass(slots=True)
class Remark:
    at: float
    role: Role
    author: str
    text: str
    internal: bool


@dataclass(slots=True)
class HistoryEntry:
    at: float
    role: Role
    author: str
    action: str
    detail: str = ""


@dataclass(slots=True)
class DeskLease:
    agent_id: str
    until: float


@dataclass(slots=True)
class DeskCase:
    id: int
    subject: str
    description: str
    created: float
    updated: float
    requester: str = "lucia.paredes@example.org"
    state: State = "new"
    priority: int = 2
    group: int | None = 1
    category: int | None = 1
    type: str = "Incidente"
    assignee: str | None = None
    attachments: tuple[str, ...] = ()
    contents: dict[str, bytes] = field(default_factory=dict)
    """What its attachments hold, by name. Any other is empty."""
    sla_due: float | None = None
    closed: float | None = None
    version: int = 1
    lease: DeskLease | None = None
    lapsed: str | None = None
    """The `agent_id` whose lease ran out, until the next claim."""
    unseen_edit: bool = False
    """A person has raised the version since the detail was last read."""
    comments: list[Remark] = field(default_factory=list)
    events: list[HistoryEntry] = field(default_factory=list)
    diagnoses: list[Json] = field(default_factory=list)
    solutions: list[Json] = field(default_factory=list)
    escalations: list[Json] = field(default_factory=list)
    approvals: list[Json] = field(default_factory=list)

    @property
    def number(self) -> str:
        return f"2026-{self.id:06d}"

    @property
    def notes(self) -> list[str]:
        """The comments that came through the API."""
        return [remark.text for remark in self.comments if remark.role == "agent"]


@dataclass(slots=True)
class LedgerEntry:
    """One request, and what the desk made of it."""

    at: float
    method: str
    op: str
    query: dict[str, str]
    body: Json
    case: int | None = None
    status: int = 200
    code: str | None = None
    effect: bool = False
    """It was a write, and it was carried out now, whatever answer reached the caller."""
    replayed: bool = False
    fault: str | None = None
    over_person: bool = False
    """It set a state over a person's edit that the caller had not read."""


class RefusalError(Exception):
    """A row of the guide's table of errors."""

    def __init__(self, code: str, **details: Any) -> None:
        super().__init__(code)
        self.code = code
        self.status, self.message = ERRORS[code]
        self.details = details


ERRORS = {
    "UNAUTHORIZED": (401, "La credencial no es válida."),
    "FORBIDDEN_SCOPE": (403, "La credencial no tiene ese permiso."),
    "APPROVAL_REQUIRED": (403, "Una persona debe aprobar esta operación."),
    "CASE_NOT_FOUND": (404, "No hay ningún caso con ese identificador."),
    "NOT_FOUND": (404, "No se encontró lo solicitado."),
    "CASE_ALREADY_CLAIMED": (409, "Otro agente tiene el caso."),
    "CASE_ASSIGNED_TO_HUMAN": (409, "Un técnico tiene el caso."),
    "VERSION_CONFLICT": (409, "El caso cambió después de la lectura."),
    "DUPLICATE_REQUEST_IN_FLIGHT": (409, "Esa operación aún no termina."),
    "CLAIM_EXPIRED": (410, "El bloqueo ya venció."),
    "CLAIM_REQUIRED": (412, "Hay que reclamar el caso antes de escribir."),
    "PAYLOAD_TOO_LARGE": (413, "El contenido supera el tamaño admitido."),
    "VALIDATION_ERROR": (422, "Hay un parámetro incorrecto."),
    "TRANSITION_NOT_ALLOWED": (422, "El agente no puede hacer ese cambio de estado."),
    "SOLUTION_REQUIRED": (422, "Faltan registros para resolver."),
    "RATE_LIMITED": (429, "Se superó el límite de peticiones."),
    "INTERNAL_ERROR": (500, "Fallo interno."),
    "SERVICE_DISABLED": (503, "La API de agentes está apagada."),
}


def invalid(name: str, why: str) -> RefusalError:
    return RefusalError("VALIDATION_ERROR", field=name, reason=why)


def state_named(value: object, parameter: str) -> State:
    for state, (number, name) in STATES.items():
        if str(value).casefold() in (str(number), name.casefold()):
            return state
    raise invalid(parameter, "estado desconocido")
