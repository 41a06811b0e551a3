"""The tool through which a model gives its verdict. One class is both the schema it is sent and the check on it."""

from typing import Annotated, Literal

import structlog
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from shared.llm.model import Json, Reply
from shared.text.plain import shorten
from shared.verdict import Reason

log = structlog.get_logger()


def _without_none(reason: object) -> object:
    """To code, no reason against a runbook is the default one. Where `strict` is not enforced, models write ""."""
    return "no_runbook" if reason in ("none", "") else reason


class ParamValue(BaseModel):
    name: str
    value: str


class ModelVerdict(BaseModel):
    """The arguments of `record_verdict`, in the order in which the model writes them.

    A strict tool promises this shape, but not every provider keeps the promise.
    """

    model_config = ConfigDict(strict=True, extra="forbid")

    asked: str
    quote: str
    decision: Literal["runbook", "person", "manipulation"]
    reason: Annotated[Reason, BeforeValidator(_without_none, json_schema_input_type=Literal["none", Reason])] = Field(
        description="Why the case goes to a person, or `none`."
    )
    runbook: str
    params: list[ParamValue]
    confidence: float = Field(ge=0, le=1, description="From 0 to 1: the chance that the decision is right.")
    likely_cause: str
    reply: str
    sources: list[str]
    worth_checking: bool
    group: int | None


def _strict_schema(schema: Json, definitions: Json) -> Json:
    """Pydantic's schema in the subset that strict tools take: no references or bounds, and every object closed."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if "properties" in schema:
        properties = {name: _strict_schema(each, definitions) for name, each in schema["properties"].items()}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    if "items" in schema:
        schema = schema | {"items": _strict_schema(schema["items"], definitions)}
    return {key: schema[key] for key in ("type", "enum", "items", "anyOf", "description") if key in schema}


_SCHEMA = ModelVerdict.model_json_schema()
VERDICT_TOOL: Json = {
    "name": "record_verdict",
    "description": "Record what the case is. Give every field. Where one does not apply: an empty text or list, "
    "`none` for the reason, false for worth_checking, and null for the group.",
    "strict": True,
    "input_schema": _strict_schema(_SCHEMA, _SCHEMA["$defs"]),
}


def read_verdict(reply: Reply) -> ModelVerdict | None:
    """The one well-formed verdict in `reply`. None for a refusal, a reply that was cut off, prose or anything else."""
    verdicts = [call.get("input") for call in reply.tool_calls if call.get("name") == VERDICT_TOOL["name"]]
    try:
        [only] = verdicts
        return ModelVerdict.model_validate(only)
    except (ValidationError, ValueError):
        return None


def verdict_in(reply: Reply) -> ModelVerdict | None:
    """As `read_verdict`, and logs a reply that holds none."""
    verdict = read_verdict(reply)
    if verdict is None:
        log.warning("model_gave_no_verdict", stop_reason=shorten(reply.stop_reason, 40))
    return verdict
