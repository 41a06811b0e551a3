"""What an approver is shown of a case."""

from judgement.mail.replies import own_words
from shared.case import Case
from shared.gateway.schemas import MAX_EXCERPT, MAX_SUBJECT, RequestContext
from workers.decisions.thread import said_by_requester


def request_context(case: Case, language: str) -> RequestContext:
    """The requester and their own words. Internal notes and other people's comments stay on the desk."""
    opening = "\n".join(filter(None, (case.description, case.other_text)))
    later = "\n\n".join(own_words(each.text) for each in said_by_requester(case))
    # What they wrote last may have changed the request, so a long opening must not crowd it out.
    later = later[-MAX_EXCERPT // 2 :]
    room = MAX_EXCERPT - len(later) - len("…\n\n")
    if len(opening) > room:
        opening = f"{opening[:room]}…"
    return RequestContext(
        requester=case.requester[:MAX_SUBJECT],
        subject=case.subject[:MAX_SUBJECT],
        excerpt=f"{opening}\n\n{later}".strip(),
        language=language,
    )
