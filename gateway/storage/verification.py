"""Checking a journal offline, with nothing but the public key."""

import base64
import json
import re
from pathlib import Path
from typing import Any, Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from gateway.canonical import sha256
from gateway.storage.journal import FIRST_LINK, MAX_FILE, VERSION
from shared.errors import SetupError
from shared.frozen_model import FrozenModel

_LINE = re.compile(rb'\{"payload":(.*),"signature":"([A-Za-z0-9+/]{85}[AQgw]==)"\}')


class Verification(FrozenModel):
    status: Literal["complete", "incomplete", "invalid"]
    """`incomplete` is authentic as far as it goes, and leaves something for a person to establish."""
    problems: list[str]
    run_id: str | None
    entries: list[dict[str, Any]]
    """The records that were verified, in order."""


def read_public_key(public_key: str) -> Ed25519PublicKey:
    try:
        return Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    except ValueError:
        raise SetupError("the public key must be 64 hexadecimal digits") from None


def verify(path: Path, public_key: str, run_id: str | None = None) -> Verification:
    key = read_public_key(public_key)
    try:
        with path.open("rb") as file:
            *lines, fragment = file.read(MAX_FILE + 1).split(b"\n")
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
    entries: list[dict[str, Any]] = []
    link = FIRST_LINK
    for sequence, line in enumerate(lines):
        payload = _signed_payload(line, key)
        if payload is None:
            problem = "is not a record signed with this key"
        elif payload["previous_hash"] != link or payload["entry"]["sequence"] != sequence:
            problem = "does not follow the line before it"
        elif payload["version"] != VERSION or payload["run_id"] != (run_id := run_id or payload["run_id"]):
            problem = "belongs to another run or format"
        else:
            entries.append(payload["entry"])
            link = sha256(line + b"\n")
            continue
        return Verification(
            status="invalid", problems=[f"line {sequence + 1} {problem}"], run_id=run_id, entries=entries
        )
    problems = _loose_ends(entries) + (["the last line is cut short, and is not verified"] if fragment else [])
    return Verification(
        status="incomplete" if problems else "complete", problems=problems, run_id=run_id, entries=entries
    )


def _signed_payload(line: bytes, key: Ed25519PublicKey) -> Any:
    """The signature is over the payload's own bytes, which are never serialised again."""
    if not (parts := _LINE.fullmatch(line)):
        return None
    try:
        key.verify(base64.b64decode(parts[2]), parts[1])
    except InvalidSignature:
        return None
    return json.loads(parts[1])


def _loose_ends(entries: list[dict[str, Any]]) -> list[str]:
    def named(name: str) -> list[dict[str, Any]]:
        return [entry["event"][name] for entry in entries if name in entry["event"]]

    problems = [f"there is no {name} record" for name in ("Started", "Terminated") if not named(name)]
    known = {each["dispatch_id"] for each in named("ToolDispatchFinished") if not each["cut_short"]}
    for each in named("ToolDispatchStarted"):
        if each["changes"] and each["dispatch_id"] not in known:
            problems.append(f"{each['tool_name']} was started, and how it ended is not known")
    if not problems and named("Terminated")[0]["reason"] == "UnconfirmedEffects":
        problems.append("the run was stopped between a fix and its proof")
    return problems
