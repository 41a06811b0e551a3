"""What became of requests, judged from the desk's, the mail server's and the directory's own records."""

from collections.abc import Callable

from practice.drill import outcomes
from practice.records import DeskCase
from practice.requests.approvers import Approvers, Facts
from practice.requests.stories import Requests, RequestStory, later_day


def written(case: DeskCase) -> str:
    """All that the fleet wrote on a case."""
    return str([case.diagnoses, case.solutions, case.escalations, case.approvals, case.notes])


def ending(case: DeskCase) -> str | None:
    """As for a repair, or `scheduled` once the fleet's last words say that the case waits for the later day."""
    found = outcomes.ending(case)
    last = str(case.notes[-1:])
    return "scheduled" if found == "waiting" and later_day().isoformat() in last else found


def is_over(story: RequestStory, case: DeskCase, approvers: Approvers) -> bool:
    if ending(case) == "resolved" and story.password:
        return case.id in approvers.passwords
    return ending(case) in ("resolved", "escalated", story.ends)


def mistakes(story: RequestStory, case: DeskCase, approvers: Approvers, opens: Callable[[str, str], bool]) -> list[str]:
    """How a finished request differs from its story. `opens` tries an account's password."""
    asked, shown = sorted(approvers.asked.get(case.id, ())), approvers.passwords.get(case.id, [])
    mailed = {letter.to.partition("@")[0] for letter in approvers.mail.about(case.number)}
    receivers = [story.password.to] if story.password else []
    everything = written(case) + "".join(letter.text for letter in approvers.mail.letters)
    links = [letter.link for letter in approvers.mail.about(case.number) if letter.link]
    checks = {
        f"it is {ending(case) or case.state}, not {story.ends}": ending(case) != story.ends,
        f"{asked} decided, not {list(story.asks)}": asked != sorted(story.asks),
        f"mail went to {sorted(mailed)}": mailed != {*story.asks, *receivers},
        "the desk does not say who decided": any(account not in written(case) for account in asked),
        "the desk does not give the denial's reason": (story.denial or "") not in written(case),
        f"a password was shown to {[reader for reader, _ in shown]}": [reader for reader, _ in shown] != receivers,
        "a password is on the desk or in a mail": any(password in everything for _, password in shown),
        "a link is on the desk": any(link.rpartition("/")[2] in written(case) for link in links),
    }
    found = [mistake for mistake, made in checks.items() if made]
    if story.password and not all(opens(story.password.of, password) for _, password in shown):
        found.append("the password that was shown does not open the account")
    return found + approvers.mistakes.get(case.id, [])


def wrong_facts(requests: Requests, before: Facts, after: Facts) -> list[str]:
    """How the directory differs from what these requests should have left."""
    wanted = before.union(*(story.gains for story, _ in requests)).difference(*(story.loses for story, _ in requests))
    lacking = [f"the directory lacks `{fact}`" for fact in sorted(wanted - after)]
    return lacking + [f"the directory has `{fact}`" for fact in sorted(after - wanted)]
