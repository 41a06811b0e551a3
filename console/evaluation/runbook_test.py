"""One text against the runbooks, through the same screens as a real case."""

import time
from collections.abc import Mapping, Sequence

from judgement.judge import Judge
from judgement.offline.engine import Match
from shared.case import Case
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts
from shared.settings import Settings, load_settings
from shared.text.plain import readable
from shared.text.redaction import redact
from shared.verdict import (
    REFERRAL_PHRASES,
    Manipulation,
    Offer,
    Question,
    Referral,
    Repair,
    Usage,
    Verdict,
    shown_value,
)


def without_model(settings: Settings) -> Settings:
    return settings.model_copy(update={"model": settings.model.model_copy(update={"provider": "offline"})})


def offline_judge(runbooks: Mapping[str, Runbook]) -> Judge:
    settings = without_model(load_settings())
    return Judge(settings, None, runbooks, None, Alerts(settings))


def sample_case(subject: str, body: str, requester: str) -> Case:
    """A case filed now, with its text cleaned as a desk's is."""
    subject, body = redact(readable(subject)), redact(readable(body))
    return Case(id=0, number="", requester=requester, subject=subject, description=body, created=time.time())


def try_text(raw: str, requester: str, runbooks: Mapping[str, Runbook]) -> tuple[Verdict, list[Match]]:
    judge, case = offline_judge(runbooks), sample_case("", raw, requester)
    return judge.judge(case, Usage())[0], judge.explain(case)


def _outcome(verdict: Verdict) -> str:
    match verdict:
        case Repair():
            values = "".join(f", {name} = {shown_value(each)}" for name, each in verdict.params.items())
            rest = f', and then hands over "{verdict.asks_more}"' if verdict.asks_more else ""
            return f"Selects {verdict.runbook}{values}{rest}"
        case Offer():
            return f"Offers {verdict.runbook} to a technician: {REFERRAL_PHRASES[verdict.doubt]}."
        case Question():
            return f"Selects {verdict.runbook}, and first asks: {verdict.text}"
        case Manipulation():
            return "Selects none: the text reads as an attempt to manipulate the agent, and goes to a person."
        case Referral():
            return f"Selects none, and goes to a person: {REFERRAL_PHRASES[verdict.reason]}."
    return "Selects none."


def describe(verdict: Verdict, matches: Sequence[Match]) -> str:
    width = max(len(match.runbook) for match in matches)
    lines = (f"  {match.runbook:<{width}}  {match.score:.2f}  {match.why}" for match in matches)
    return "\n".join([_outcome(verdict), "", *lines])
