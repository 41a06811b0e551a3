"""The work behind `learn`, `replay` and `report`, and what each says when it is done."""

import math
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from console.evaluation.scores import EvalReport, add_up
from console.evaluation.session import EvalSession, open_redis, progress_bars
from console.operations.client import require_fleet
from learning.embeddings.model import find_model
from learning.history.harvest import Skipped
from learning.knowledge.articles import read_folder
from learning.refresh import is_stale, retrain
from learning.retrieval import FOLDER
from shared.errors import FleetError, SetupError
from shared.project.runbook import load_runbooks
from shared.settings import Settings, load_settings
from shared.store.cases.archive import Archive
from shared.store.fleet import learned
from shared.store.fleet.learned import Summary

SKIPPED_SHOWN = 10


class Learning(Summary):
    read: int
    unreadable: int
    skipped: tuple[Skipped, ...]
    articles: int
    drafts: tuple[str, ...]
    not_articles: tuple[str, ...]
    """Documents under `knowledge/` that cannot be read, or are in a format that is not searched."""
    article_errors: dict[str, str]
    """The cause, for each of those."""
    in_redis: bool
    saved_in: Path | None


def learn(*, from_scratch: bool) -> Learning:
    settings = load_settings()
    folder, model = read_folder(FOLDER), find_model(settings.learning.embeddings)
    session = EvalSession(settings)
    if from_scratch:
        session.desk.capabilities()  # Nothing is forgotten for a desk that cannot be read.
        session.backup.forget()
        session.history.forget()
    with progress_bars() as bars:
        reader = session.read_history(bars)
        notes = session.history.notes()
        trained = "summary" in notes and learned.digest(session.redis) and len(session.history) <= session.history.limit
        if trained and not is_stale(notes, settings.learning.precision, math.inf, model):
            summary = Summary.model_validate_json(notes["summary"])
        else:
            task = bars.add_task("Training", total=None)
            summary = retrain(settings, session.redis, session.history)
            bars.update(task, total=summary.cases, completed=summary.cases)
    saved = session.backup.save()
    if not saved and not settings.redis.url:
        raise SetupError(f"state_dir: cannot write to {session.backup.folder}, and no Redis is set to keep the result")
    return Learning(
        **summary.model_dump(),
        read=len(reader.read_ids),
        unreadable=len(reader.skipped),
        skipped=tuple(reader.skipped.values()),
        articles=len(folder.articles),
        drafts=tuple(map(str, folder.drafts)),
        not_articles=tuple(map(str, folder.unreadable)),
        article_errors={str(path): cause for path, cause in folder.unreadable.items()},
        in_redis=bool(settings.redis.url),
        saved_in=session.backup.folder if saved else None,
    )


def _routing(result: Learning) -> str:
    if result.precision is not None:
        return (
            f"Routing: {result.coverage:.0%} of cases among {result.groups} groups, {result.precision:.1%} of them"
            f" rightly, by cross-validation (target {result.target:.0%})."
        )
    why = f"cannot support {result.target:.0%} precision" if result.groups else "does not hold two groups of 5 cases"
    return f"Routing: off, since the history {why}. Cases keep their group, or go to fallback_group."


def _embeddings(result: Learning) -> list[str]:
    if not result.embeddings:
        return []
    rest = f" {result.awaiting_vectors} cases still lack a vector: run this again, or leave it to the scheduler."
    return [f"Embeddings: {result.embeddings}.{rest if result.awaiting_vectors else ''}"]


def _skipped(result: Learning) -> list[str]:
    if not result.unreadable:
        return []
    lines = [f"Skipped what could not be read ({result.unreadable}):"]
    lines += [f"  {each.what}: {each.cause}" for each in result.skipped[:SKIPPED_SHOWN]]
    if result.unreadable > SKIPPED_SHOWN:
        lines.append("  --json lists them all.")
    return lines


def describe_learning(result: Learning) -> str:
    lines = [
        f"Read {result.read} closed cases. The history holds {result.cases}, {result.labelled} with a confirmed group.",
        *_skipped(result),
        _routing(result),
        *_embeddings(result),
        f"Knowledge: {result.articles} articles in {FOLDER}/.",
        *(f"Not searched: {path} (it is marked as a draft, or as not for requesters)." for path in result.drafts),
        *(f"Not searched: {path} ({cause})." for path, cause in result.article_errors.items()),
        "Running workers pick this up within seconds."
        if result.in_redis
        else f"No fleet is running here. It loads this from {result.saved_in} when it starts.",
    ]
    return "\n".join(lines)


def _check_writable(output: Path) -> None:
    """Fails before the work, which may take hours."""
    if output.is_dir() or not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
        raise SetupError(f"{output}: cannot be written; give --output a file in a folder that you can write to")


def _write(report: EvalReport, settings: Settings, output: Path) -> EvalReport:
    from console.evaluation.report import render

    try:
        output.write_text(render(report, settings.language), encoding="utf-8")
    except OSError as error:
        raise SetupError(f"{output}: {error.strerror}") from None
    return report


def score_history(count: int | None, output: Path, *, with_model: bool) -> EvalReport:
    from console.evaluation.pack_share import pack_counts
    from console.evaluation.replay import PastRetriever, newest, replay
    from console.evaluation.runbook_test import without_model
    from judgement.judge import Judge

    _check_writable(output)
    settings, runbooks = load_settings(), load_runbooks()
    past = PastRetriever(settings)
    if not with_model:
        settings = without_model(settings)
    session = EvalSession(settings)
    judge = Judge(session.settings, session.redis, runbooks, None, session.alerts, retriever=past)
    if with_model and judge.engine_name == "offline":
        raise SetupError("--model: no model is set up; set ANTHROPIC_API_KEY or another provider's key")
    with progress_bars() as bars:
        if session.read_history(bars).read_ids:
            session.backup.save()
        if not (history := session.history.cases()):
            raise FleetError("the desk shows no resolved or closed case, so there is nothing to replay")
        cases = newest(history, count)
        tried = replay(history, cases, judge, past, settings.learning.precision)
        results = list(bars.track(tried, len(cases), description="Replaying"))
        packs = pack_counts(bars.track([each.as_it_arrived() for each in history], description="Requests"), runbooks)
    report = add_up(
        results,
        mode="replay",
        engine=judge.engine_name,
        target=settings.learning.precision,
        history=len(history),
        group_names=session.desk.capabilities().groups,
        runbooks=list(runbooks),
    )
    return _write(report.model_copy(update={"pack_runbooks": packs}), settings, output)


def score_shadow(output: Path) -> EvalReport:
    from console.evaluation.replay import from_shadow

    _check_writable(output)
    settings = load_settings()
    require_fleet(settings)
    runs = [run for run in Archive(open_redis(settings)).latest() if run.shadow and run.verdict][::-1]
    if not runs:
        raise FleetError("no case has been judged in shadow mode; `kleefleet replay` scores the closed cases instead")
    session = EvalSession(settings)
    closed = session.history.find([run.entry.row.id for run in runs])
    names: dict[int, str] = {}
    with suppress(FleetError):  # With the desk down, groups are shown by their Ids.
        names = session.desk.capabilities().groups
    report = add_up(
        [from_shadow(run, closed.get(run.entry.row.id)) for run in runs],
        mode="shadow",
        engine=Counter(run.engine for run in runs).most_common(1)[0][0],
        target=settings.learning.precision,
        history=len(session.history),
        group_names=names,
        runbooks=list(load_runbooks()),
    )
    return _write(report, settings, output)


def _pack_shares(report: EvalReport) -> str:
    taken = sum(report.pack_runbooks.values())
    if not taken:
        return ""
    shares = (f"  {name}: {count} ({count / report.history:.1%})\n" for name, count in report.pack_runbooks.items())
    heading = f"Requests: `kleefleet pack add directory` would take {taken} of the {report.history} closed cases"
    return f"{heading} ({taken / report.history:.1%}).\n{''.join(shares)}"


def describe_findings(report: EvalReport, output: Path) -> str:
    routing = report.routing
    checked = f", {routing.precision:.1%} of the {routing.checked} checked rightly" if routing.checked else ""
    return (
        f"Judged {len(report.trials)} cases ({report.engine}), for {report.usage.usd:.2f} USD.\n"
        f"Runbooks: one fits {sum(report.runbooks.values())} of them.\n"
        f"Routing: {routing.routed} of the other {routing.cases} routed ({routing.coverage or 0:.1%}){checked}.\n"
        f"{_pack_shares(report)}Report: {output}"
    )
