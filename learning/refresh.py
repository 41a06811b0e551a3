"""Keeping what the fleet has learned in step with the desk's closed cases."""

import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, cast

from learning.backup import Backup
from learning.embeddings.model import Model, find_model
from learning.history.harvest import Reader
from learning.history.progress import History
from shared import network
from shared.desk.client import Desk
from shared.errors import FleetError, SetupError, UnavailableError
from shared.runtime.logs import log
from shared.runtime.subprocesses import MODEL_PREFIXES, SETUP_EXIT, environment_without
from shared.settings import PREFIX, Settings
from shared.store import records
from shared.store.connection import Redis
from shared.store.fleet import learned
from shared.store.fleet.learned import Summary

TRAINING_SECONDS = 900
RETRAIN_SHARE = 0.01
RETRAIN_SECONDS = 86_400


def train_apart(
    lines: Iterable[str], target: float, embeddings: str | None = None, before: bytes = b""
) -> tuple[Summary, bytes]:
    """Train in a process of its own, which holds no secret and gives all its memory back.

    `before` is what was last learned, whose vectors are used again.
    """
    argv = [sys.executable, "-P", "-m", "learning.train", str(target), embeddings or ""]
    if embeddings:
        network.share_with_libraries()  # The child may have to download the model.
    env = environment_without(PREFIX, *MODEL_PREFIXES) | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as child:
        try:
            with suppress(BrokenPipeError):  # Its exit code says more.
                stdin = cast("IO[bytes]", child.stdin)
                stdin.writelines([b"%d\n" % len(before), before])
                stdin.writelines(line.encode() + b"\n" for line in lines)
            output, _ = child.communicate(timeout=TRAINING_SECONDS)
        except subprocess.TimeoutExpired:
            raise FleetError(f"training took over {TRAINING_SECONDS} s; lower learning.max_cases") from None
        finally:
            child.kill()
    if child.returncode == SETUP_EXIT:
        raise SetupError(output.decode().strip())
    if child.returncode:
        raise FleetError(f"training ended with code {child.returncode}; if memory ran out, lower learning.max_cases")
    summary, _, blob = output.partition(b"\n")
    return Summary.model_validate_json(summary), blob


def retrain(settings: Settings, redis: Redis, history: History) -> Summary:
    """Train on the whole history, and hand the result to every worker."""
    history.trim()
    changes = history.notes().get("changes", "0")
    embeddings = settings.learning.embeddings
    before = learned.fetch(redis) if embeddings else None
    summary, blob = train_apart(history.lines(), settings.learning.precision, embeddings, before or b"")
    learned.publish(redis, blob)
    history.note({"trained_changes": changes, "trained_at": str(time.time()), "summary": records.write(summary)})
    return summary


def last_summary(notes: dict[str, str]) -> Summary | None:
    try:
        return records.parse(Summary, notes.get("summary", ""))
    except ValueError:
        return None


def is_stale(notes: dict[str, str], target: float, now: float, model: Model | None = None) -> bool:
    """Whether to train again. A few new cases change little, so they wait for more or for the next day."""
    if not (summary := last_summary(notes)):
        return True
    if summary.embeddings_digest != (model.digest if model else None) or summary.awaiting_vectors:
        return True
    new = records.number(notes.get("changes")) - records.number(notes.get("trained_changes"))
    if summary.target != target or new < 0:  # Fewer than none: the count was damaged, and has begun again.
        return True
    overdue = now - records.number(notes.get("trained_at")) > RETRAIN_SECONDS
    return new > (0 if overdue else RETRAIN_SHARE * summary.cases)


def _is_due(settings: Settings, history: History) -> bool:
    model = find_model(settings.learning.embeddings)
    return is_stale(history.notes(), settings.learning.precision, time.time(), model)


def restore(settings: Settings, redis: Redis) -> None:
    Backup(settings, redis, History(redis, settings.learning.max_cases)).restore()


def refresh(settings: Settings, redis: Redis, desk: Desk, *, seconds: float) -> None:
    """Read newly closed cases for about `seconds` of spare budget, and train again if that is worth it."""
    history = History(redis, settings.learning.max_cases)
    backup = Backup(settings, redis, history)
    backup.restore()
    minutes = settings.learning.refresh_minutes
    if not minutes or "summary" not in history.notes():
        return
    if not learned.begin_refresh(redis, int(seconds) + TRAINING_SECONDS):
        return
    rest = 60 * minutes
    try:
        try:
            Reader(settings, redis, desk, history, until=time.monotonic() + seconds).read()
        except UnavailableError:
            rest = 0  # The next call carries on from where this one stopped.
        unpublished = not learned.digest(redis)
        if unpublished or (rest and _is_due(settings, history)):
            log.info("learning_refreshed", **retrain(settings, redis, history).model_dump())
            backup.save()
    except FleetError as error:
        log.warning("learning_not_refreshed", cause=str(error))
    finally:
        learned.end_refresh(redis, rest)
