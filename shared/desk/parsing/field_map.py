"""Where each fact stands in the desk's answers. Nothing else in the fleet knows a key.

The guide gives few response shapes, so each default is a JMESPath of likely spellings. Defaults ignore letter case,
accents and underscores, and pass over a value of the wrong kind. `[desk.fields]` replaces any of them, exactly.
"""

import html
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import jmespath
from dateutil import parser as dates
from jmespath.exceptions import JMESPathError

from shared.errors import SetupError


def _any(names: str, within: str = "", ends: str = "") -> str:
    """Each of `names`, at the top and within each holder, bare and with each ending."""
    holders, endings = ["", *(f"{each}." for each in within.split())], ["", *ends.split()]
    return " || ".join(f"{holder}{name}{end}" for holder in holders for name in names.split() for end in endings)


_CREDENTIAL = "credential credencial limits limites credential.limits credencial.limites policy politica agent agente"
_CATALOGUE = "catalogs catalogues catalogos catalog catalogo config configuracion workflow"
_CASE = "case caso ticket"
_NAMED = ".name .nombre _name _nombre"
_PERSON = ".name .nombre _name _nombre .email .correo _email _correo .username .id _id"
_PAGING = "pagination paginacion meta paging"
_DATES = "dates fechas timestamps"
_ASSIGNEE = "assignee assigned_to assigned technician tecnico asignado asignado_a responsable tecnico_asignado owner"
_AUTHOR = "author autor user usuario created_by creado_por"
_TOTALS = "comments_total total_comments comments_count comment_count total_comentarios comentarios_total"
_ZONES = "system_metadata user_content"
_PERMISSIONS = "permissions permisos"
_LISTS = "items data rows results resultados registros list lista"

DEFAULTS = {
    # In the `data` of `capabilities`.
    "scopes": _any("scopes permisos permissions alcances", _CREDENTIAL),
    "per_minute": _any(
        "rate_limit_per_minute rate_limit_per_min requests_per_minute max_requests_per_minute per_minute rate_limit rpm"
        " peticiones_por_minuto limite_por_minuto limite_peticiones limite_peticiones_minuto solicitudes_por_minuto"
        " rate_limit.per_minute rate_limit.requests_per_minute rate_limit.limit rate_limit_por_minuto por_minuto",
        _CREDENTIAL,
    ),
    "max_lease_minutes": _any(
        "max_lease_minutes lease_max_minutes max_claim_minutes max_lock_minutes max_lease lease.max_minutes"
        " max_minutos_bloqueo max_minutos_lease minutos_bloqueo_max bloqueo_max_minutos bloqueo.max_minutos",
        _CREDENTIAL,
    ),
    "high_risk_mode": _any("high_risk_mode modo_alto_riesgo", _CREDENTIAL + " config risk riesgo"),
    "states": _any(
        "configured_states estados_configurados state_ids status_ids states statuses estados status", _CATALOGUE
    ),
    "groups": _any("groups grupos teams equipos", _CATALOGUE),
    "priorities": _any("priorities prioridades", _CATALOGUE),
    "transitions": _any("transitions transiciones allowed_transitions transiciones_permitidas", _CATALOGUE + " policy"),
    "transition_from": _any("from from_status desde de origen source"),
    "transition_to": _any("to to_status hacia hasta a destino destinos target targets"),
    # Set one of these where `states` does not say which is which, to a path or to a literal such as `12`.
    **dict.fromkeys(
        ("state_new", "state_open", "state_working", "state_waiting", "state_resolved", "state_closed"), ""
    ),
    # In one entry of such a catalogue.
    "entry_id": _any("id status_id state_id estado_id id_estado group_id grupo_id value valor"),
    "entry_name": _any("name nombre label etiqueta estado status title descripcion"),
    "entry_role": _any("role rol key clave code codigo slug type tipo"),
    # In the `data` of `health`.
    "states_missing": _any("configured_states_missing", "checks config states estados"),
    # In the `data` of a listing.
    "rows": _any(f"cases casos tickets {_LISTS}"),
    "entries": _any(f"comments comentarios history historial attachments adjuntos {_LISTS}", _ZONES),
    "total": _any("total total_items total_count total_registros", f"{_PAGING} {_ZONES}"),
    # In a listing's row, a detail's `system_metadata`, and the answer to a write.
    "id": _any("id case_id caso_id id_caso ticket_id", _CASE),
    "number": _any("number numero case_number numero_caso ticket_number folio codigo reference", _CASE),
    "state": _any("status_id state_id estado_id id_estado status state estado", _CASE, f".id {_NAMED}"),
    "priority": _any("priority prioridad", _CASE, f"{_NAMED} .id _id") + " || id_prioridad",
    "group": _any("group grupo team assigned_group", f"{_CASE} assignment asignacion", f".id _id {_NAMED}")
    + " || id_grupo",
    "category": _any("category categoria", _CASE, ".id _id") + " || id_categoria",
    "type": _any("type tipo", _CASE, _NAMED),
    "assignee": _any(_ASSIGNEE, f"{_CASE} assignment asignacion", _PERSON) + " || id_tecnico",
    "assignee_id": " || ".join(f"{who}_id || {who}.id || id_{who}" for who in _ASSIGNEE.split()),
    "assignee_is_agent": " || ".join(
        f"{who}{flag}" for who in _ASSIGNEE.split() for flag in (".is_agent", ".es_agente", ".is_bot", ".is_service")
    )
    + " || assigned_to_agent || asignado_a_agente",
    "requester": _any("requester solicitante client cliente customer reporter", _CASE, ".email .correo _email _correo")
    + " || correo_solicitante || correo_cliente || email || correo",
    "requester_name": _any("requester solicitante client cliente customer reporter", _CASE, _NAMED),
    "version": _any("concurrency.version version case_version", _CASE),
    "created": _any("created_at created creado creado_en fecha_creacion creacion fecha_apertura", f"{_CASE} {_DATES}"),
    "updated": _any(
        "updated_at updated modified_at last_update actualizado actualizado_en modificado fecha_actualizacion"
        " fecha_modificacion ultima_actualizacion actualizacion modificacion actualizado_el ultima_modificacion",
        f"{_CASE} {_DATES}",
    ),
    "sla_due": _any("sla_due_at sla_due due_at due_date vence vencimiento fecha_limite fecha_vencimiento", "sla"),
    "lease_minutes": _any("lease_minutes minutos_bloqueo", "lease claim bloqueo"),
    "can_resolve": "puede_resolver",
    "missing_to_resolve": "faltantes_para_resolver || faltantes",
    # In a row, or in a detail's `user_content`.
    "subject": _any("subject asunto title titulo summary resumen", f"{_CASE} user_content"),
    # In a detail's `policy`.
    "may_resolve": _any("can_resolve may_resolve resolve_allowed puede_resolver permite_resolver", _PERMISSIONS),
    "may_change_state": _any("can_change_status can_change_state puede_cambiar_estado", _PERMISSIONS),
    "next_states": _any(
        "allowed_transitions allowed_states allowed_statuses transitions transiciones transiciones_permitidas"
        " destinos_permitidos estados_permitidos",
        _PERMISSIONS,
    ),
    # In `user_content`. Without a description, whatever else is there is read as one.
    "description": _any("description descripcion body cuerpo text texto content contenido detalle details", _CASE),
    "comments": _any("comments comentarios messages mensajes conversation conversacion", "", ".items .data"),
    "comments_total": _any(_TOTALS, "counts totales") + " || comments.total || comentarios.total",
    "label": _any("untrusted trusted trust source origen canal channel format formato content_type lang idioma"),
    "warning": _any("warning advertencia aviso notice disclaimer note nota instructions instrucciones handling hint"),
    # In one comment, one entry of `agent_history`, and one attachment.
    "comment_text": _any("message mensaje text texto body cuerpo comment comentario content contenido", "user_content")
    + " || user_content",
    "comment_author": _any(_AUTHOR, _ZONES, ".email .correo _email _correo .name .nombre _name _nombre"),
    "comment_role": _any(
        "author_type author_role tipo_autor autor_tipo rol_autor author.type author.role autor.tipo autor.rol role rol",
        _ZONES,
    ),
    "comment_internal": _any("internal interno is_internal es_interno interna private privado es_privado", _ZONES),
    "comment_public": _any("public publico is_public es_publico visible_cliente visible_to_client", _ZONES),
    "comment_type": _any("type tipo visibility visibilidad", _ZONES),
    "comment_at": _any("created_at created fecha creado creado_en fecha_creacion at date timestamp", _ZONES),
    "log_action": _any("action accion operation operacion event evento type tipo"),
    "attachment_name": _any("filename name nombre nombre_archivo original_name nombre_original archivo"),
    # In the `data` of `operation`, and in an error's `details`.
    "operation_state": _any("status state estado outcome"),
    "operation_status": _any("http_status status_code http_code codigo_http response_status response_code"),
    "refused_field": _any("field campo parameter parametro"),
    "size_limit": _any("max_bytes max limit maximo limite max_length max_caracteres"),
    "allowed_states": "destinos_permitidos",
    "retry_after": _any("retry_after retry_after_seconds"),
}


def fold(name: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", name.lower()) if letter.isalnum())


_fold_key = lru_cache(maxsize=4096)(fold)


def _paths(expression: str) -> dict[str, int]:
    paths = (".".join(map(fold, path.split("."))) for path in expression.split(" || ") if path)
    return {path: rank for rank, path in enumerate(dict.fromkeys(paths))}


_RANKS = {fact: _paths(expression) for fact, expression in DEFAULTS.items()}


def _flattened(data: Any, prefix: str = "", depth: int = 3) -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict) and depth:
        for key, value in data.items():
            path = prefix + _fold_key(key)
            yield path, value
            if isinstance(value, dict):
                yield from _flattened(value, f"{path}.", depth - 1)


def whole_number(value: Any) -> int | None:
    digits = str(value).strip()
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def _moment(text: str) -> float | None:
    if (epoch := whole_number(text)) is not None:
        return epoch or None
    with suppress(ValueError, OverflowError):
        when = datetime.fromisoformat(text) if text[:4].isdecimal() else dates.parse(text, dayfirst=True)
        return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    return None  # PHP's 0000-00-00, among others.


class MappedObject:
    """One object of an answer, read by fact."""

    def __init__(self, data: Any, fields: "FieldMap", overrides: dict[str, Any]) -> None:
        self.data = data
        self.fields = fields
        self._overrides = overrides
        self._flat = dict(_flattened(data))

    def values(self, fact: str) -> list[Any]:
        """Every candidate, the likeliest first."""
        if fact in self._overrides:
            try:
                return [self._overrides[fact].search(self.data)]
            except JMESPathError:
                return []
        if fact == "assignee_id" and "assignee" in self._overrides:
            return []
        ranks = _RANKS[fact]
        return [self._flat[path] for path in sorted(ranks.keys() & self._flat.keys(), key=ranks.__getitem__)]

    def texts(self, fact: str) -> list[str]:
        scalars = (str(value).strip() for value in self.values(fact) if type(value) in (str, int, float))
        return [text for text in scalars if text]

    def text(self, fact: str) -> str:
        return next(iter(self.texts(fact)), "")

    def name(self, fact: str) -> str:
        """A short label, in which "0" means nobody."""
        return next((html.unescape(text[:200]) for text in self.texts(fact) if text != "0"), "")

    def number(self, fact: str) -> int | None:
        return next((number for text in self.texts(fact) if (number := whole_number(text)) is not None), None)

    def flag(self, fact: str) -> bool | None:
        scalars = (fold(str(value)) for value in self.values(fact) if type(value) in (str, int, bool))
        return next((word in ("1", "true", "si", "yes", "s", "y") for word in scalars), None)

    def moment(self, fact: str) -> float | None:
        return next((moment for text in self.texts(fact) if (moment := _moment(text))), None)

    def items(self, fact: str) -> list[Any] | None:
        return next((found for value in self.values(fact) if (found := as_list(value)) is not None), None)


def as_list(value: Any) -> list[Any] | None:
    """PHP sends a list with gaps in its indices as an object."""
    if isinstance(value, dict) and all(key.isdecimal() for key in value):
        return list(value.values())
    return value if isinstance(value, list) else None


class FieldMap:
    def __init__(self, overrides: dict[str, str]) -> None:
        self._overrides = {fact: _compiled(fact, expression) for fact, expression in overrides.items()}

    def of(self, data: Any) -> MappedObject:
        return MappedObject(data, self, self._overrides)

    def is_set(self, fact: str) -> bool:
        """The operator has said where it is."""
        return fact in self._overrides


def _compiled(fact: str, expression: str) -> Any:
    if fact not in DEFAULTS:
        raise SetupError(f"kleefleet.toml: desk.fields.{fact}: no such fact; they are {', '.join(DEFAULTS)}")
    try:
        return jmespath.compile(expression)
    except JMESPathError:
        raise SetupError(f"kleefleet.toml: desk.fields.{fact}: {expression!r} is not a JMESPath") from None


class MissingFactError(SetupError):
    """The desk's answer lacks a fact that the fleet cannot work without."""

    def __init__(self, fact: str, operation: str) -> None:
        super().__init__(
            f"the desk's answer to `{operation}` has no `{fact}` where the fleet looks. Run `kleefleet doctor`,"
            f" and set {fact} under [desk.fields] in kleefleet.toml."
        )
        self.fact = fact


Fields = FieldMap  # TRANSITIONAL
