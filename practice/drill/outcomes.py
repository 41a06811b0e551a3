"""What became of a case, judged from the desk's and the services' own records and never from the fleet's."""

from practice.records import SERVICE, DeskCase
from practice.sample import Story
from practice.site import Site


def ending(case: DeskCase) -> str | None:
    """None while the case is claimed or still in the queue."""
    if case.lease:
        return None
    if case.assignee not in (None, SERVICE):
        return "taken"
    if case.state in ("resolved", "waiting"):
        return case.state
    if case.escalations:
        return "escalated"
    return "approval" if case.state == "open" and case.diagnoses and not case.solutions else None


def expected(story: Story) -> str:
    return "escalated" if story.ends == "noted" else story.ends


def mistakes(story: Story, case: DeskCase, site: Site, *, offline: bool) -> list[str]:
    """How a finished demo case differs from its story."""
    written = " ".join(str(diagnosis) for diagnosis in case.diagnoses)
    checks = {
        f"it is {ending(case) or case.state}, not {expected(story)}": ending(case) != expected(story),
        f"it went to group {case.group}": case.group not in (1, story.group),
        "it has no internal note": story.ends == "noted" and not case.notes,
        "its repair ran": story.ends == "noted" and bool(site.repairs["impresion", story.stops or ""]),
        # A model chooses its own sources.
        f"its diagnosis does not cite {story.cites}": offline and bool(story.cites) and str(story.cites) not in written,
    }
    return [mistake for mistake, made in checks.items() if made]


def faults_left(story: Story, case: DeskCase, site: Site) -> bool:
    """The case is resolved, and a try of its service still fails."""
    if case.state != "resolved":
        return False
    if printer := story.stops or story.jams:
        return not site.printers.status(printer).startswith("activa")
    if story.locks:
        return not site.accounts.status(case.requester).startswith("habilitada")
    if story.approve:
        return not site.disk.status("").startswith("con espacio")
    return story.ends != "resolved" or not site.intranet.status("").startswith("activa")


def repeated_repairs(site: Site) -> list[str]:
    return [" ".join(target).strip() for target, times in site.repairs.items() if times > 1]
