"""Made-up results of a replay."""

from console.evaluation.scores import CaseResult, add_up


def trial(subject="asunto", routed=None, actual=None, **more):
    action = more.pop("action", "routed" if routed else "unrouted")
    return CaseResult(number="2026-000001", subject=subject, action=action, routed=routed, actual=actual, **more)


def findings(trials, **more):
    given = {"mode": "replay", "engine": "offline", "target": 0.95, "history": 9, "group_names": {}, "runbooks": []}
    return add_up(trials, **given | more)
