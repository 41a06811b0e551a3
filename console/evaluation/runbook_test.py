"""One text against the runbooks, through the same screens as a real case."""

from collections.abc import Mapping, Sequence

from judgement.judge import Judge
from judgement.offline.engine import Match
from shared.case import Case
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts
from shared.settings import Settings, load_settings
from shared.text.plain import readable
from shared.text.redaction import redact
from shared.verdict import REFERRAL_PHRASES, Manipulation, Question, Referral, Repair, Usage, Verdict


def without_model(settings: Settings) -> Settings:
    return settings.model_copy(update={"model": settings.model.model_copy(update={"provider": "offline"})})


def try_text(raw: str, requester: str, runbooks: Mapping[str, Runbook]) -> tuple[Verdict, list[Match]]:
    settings = without_model(load_settings())
    judge = Judge(settings, None, runbooks, None, Alerts(settings))
    case = Case(id=0, number="", requester=requester, description=redact(readable(raw)))
    return judge.judge(case, Usage())[0], judge.explain(case)


def _outcome(verdict: Verdict) -> str:
    match verdict:
        case Repair():
            return f"Selects {verdict.runbook}" + "".join(f", {name} = {each}" for name, each in verdict.params.items())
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
