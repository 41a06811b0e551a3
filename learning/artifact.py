"""What was learned, and its stored form: a NumPy archive of plain arrays, which cannot carry code."""

import io
import zipfile
import zlib
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, get_type_hints

import numpy as np

from learning.embeddings.vectors import CaseVectors
from learning.routing.meaning import MeaningRouter
from learning.routing.router import Router
from learning.similar import CaseIndex
from shared.errors import FleetError
from shared.store.fleet.learned import Summary
from shared.store.keys import LEARNED_FORMAT


@dataclass(frozen=True)
class Learned:
    summary: Summary
    router: Router | None
    index: CaseIndex | None
    vectors: CaseVectors | None = None
    meaning_router: MeaningRouter | None = None
    """Both need the model that made the vectors. A worker without it has `router` and `index`."""


def _flatten(name: str, part: Any) -> dict[str, Any]:
    if not is_dataclass(part):
        return {} if part is None else {name: part}
    inner = (_flatten(f"{name}.{each.name}", getattr(part, each.name)) for each in fields(part))
    return {key: value for arrays in inner for key, value in arrays.items()}


def _build(name: str, kind: Any, archive: Any) -> Any:
    if kind in (int, float, str):
        return kind(archive[name])
    if not is_dataclass(kind):
        return archive[name]
    parts = {
        each: _build(f"{name}.{each}", annotation, archive)
        for each, annotation in get_type_hints(kind).items()
        if is_dataclass(annotation) or f"{name}.{each}" in archive  # A field with a default may be absent.
    }
    return kind(**parts)  # type: ignore[operator]


def encode(learned: Learned) -> bytes:
    arrays = _flatten("router", learned.router) | _flatten("index", learned.index)
    arrays |= _flatten("vectors", learned.vectors) | _flatten("meaning", learned.meaning_router)
    blob = io.BytesIO()
    np.savez_compressed(blob, format=LEARNED_FORMAT, summary=learned.summary.model_dump_json(), **arrays)
    return blob.getvalue()


def decode(blob: bytes) -> Learned:
    try:
        with np.load(io.BytesIO(blob), allow_pickle=False) as archive:
            if archive["format"] != LEARNED_FORMAT:
                raise FleetError("what was learned is in another version's format; run `kleefleet learn`")
            return Learned(
                Summary.model_validate_json(str(archive["summary"])),
                _build("router", Router, archive) if "router.groups" in archive else None,
                _build("index", CaseIndex, archive) if "index.cards" in archive else None,
                _build("vectors", CaseVectors, archive) if "vectors.keys" in archive else None,
                _build("meaning", MeaningRouter, archive) if "meaning.centre" in archive else None,
            )
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise FleetError("what was learned is damaged; run `kleefleet learn`") from None
