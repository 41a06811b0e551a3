"""The likely spellings of each fact in the desk's answers, as JMESPaths. `[desk.fields]` replaces any of them."""


def _any(names: str, within: str = "", ends: str = "") -> str:
    """Each of `names`, at the top and within each parent, bare and with each ending."""
    parents, endings = ["", *(f"{each}." for each in within.split())], ["", *ends.split()]
    return " || ".join(f"{parent}{name}{end}" for parent in parents for name in names.split() for end in endings)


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
    "attachment_id": _any("id attachment_id adjunto_id id_adjunto"),
    "attachment_size": _any("size size_bytes bytes filesize file_size tamano tamano_bytes tamanio peso"),
    # In the `data` of `attachmentDownload`, if that is not the file itself.
    "attachment_content": _any("base64 content_base64 contenido_base64 content contenido data datos"),
    # In the `data` of `operation`, and in an error's `details`.
    "operation_state": _any("status state estado outcome"),
    "operation_status": _any("http_status status_code http_code codigo_http response_status response_code"),
    "refused_field": _any("field campo parameter parametro"),
    "size_limit": _any("max_bytes max limit maximo limite max_length max_caracteres"),
    "allowed_states": "destinos_permitidos",
    "retry_after": _any("retry_after retry_after_seconds"),
}
