"""Three spellings of the same answers. The keys that the guide itself fixes are alike in all of them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from practice.records import Json


class Ref(dict[str, Any]):
    """A row of a catalogue, which some desks nest and others spread over two columns."""


def ref(number: int | None, name: str | None) -> Ref:
    return Ref(id=number, name=name)


@dataclass(frozen=True)
class Shape:
    keys: dict[str, str | None] = field(default_factory=dict)
    """What each English key is called here. None leaves it out."""
    words: dict[str, str] = field(default_factory=dict)
    """The same for the values of `author_type` and of an operation's `outcome`."""
    php: bool = False
    """Rows straight from a database driver: flat, every scalar a string, zoneless dates, and [] for {}."""

    def spell(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self._table(value) or ([] if self.php else {})
        if isinstance(value, list):
            return [self.spell(each) for each in value]
        if isinstance(value, datetime):
            return value.strftime("%Y-%m-%d %H:%M:%S") if self.php else value.isoformat(timespec="seconds")
        return str(int(value)) if self.php and isinstance(value, int) else value

    def _table(self, table: Json) -> Json:
        spelt: Json = {}
        for english, value in table.items():
            key = self.keys.get(english, english)
            if key is None:
                continue
            if isinstance(value, Ref) and self.php:
                spelt[f"{key}_id"], spelt[key] = self.spell(value["id"]), value["name"]
            elif isinstance(value, Ref) and value["id"] is None:
                spelt[key] = None
            elif english in ("author_type", "outcome"):
                spelt[key] = self.words.get(value, value)
            elif self.php and value is None and english.endswith("_at"):
                spelt[key] = "0000-00-00 00:00:00"
            else:
                spelt[key] = self.spell(value)
        return spelt


def _pairs(text: str) -> dict[str, str | None]:
    return {english: other or None for english, _, other in (pair.partition("=") for pair in text.split())}


SPANISH = Shape(
    _pairs(
        """id=Id number=numero name=nombre key= status=estado statuses=estados priority=prioridad priorities=prioridades
        group=grupo groups=grupos category=categoria type=tipo assignee=tecnico requester_email=correo_solicitante
        subject=asunto description=descripcion created_at=fecha_creacion updated_at=fecha_actualizacion
        closed_at=fecha_cierre sla_due_at=fecha_vencimiento cases=casos comments=comentarios history=historial
        pagination=paginacion page=pagina limit=limite comments_total=total_comentarios author=autor
        author_type=tipo_autor is_internal=es_interno message=mensaje action=accion detail=detalle
        filename=nombre_archivo size=tamano lease=bloqueo expires_at=vence credential=credencial
        rate_limit_per_minute=peticiones_por_minuto max_lease_minutes=max_minutos_bloqueo transitions=transiciones
        outcome=estado result=resultado field=campo reason=motivo max_length=maximo current_version=version_actual
        required_scope=scope_requerido can_comment_publicly=puede_comentar_publico server_time=hora_servidor"""
    ),
    {
        "requester": "cliente",
        "technician": "tecnico",
        "agent": "agente",
        "completed": "completada",
        "in_progress": "en_curso",
        "failed": "fallida",
    },
    php=True,
)

ODD = Shape(
    _pairs(
        """cases=lote number=radicado status=fase statuses=ciclo priority=peso group=celula groups=celulas
        assignee=doliente requester_email=remite_desde updated_at=tocado created_at=nacido subject=encabezado
        description=relato rate_limit_per_minute=cupo max_lease_minutes=tope_reserva"""
    )
)

SHAPES = {"english": Shape(), "spanish": SPANISH, "odd": ODD}
