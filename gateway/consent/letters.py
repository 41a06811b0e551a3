"""The words of the mails. Whatever came from a case or the directory is put on one line, with no link left in it."""

import re
from functools import partial

from gateway.consent.terms import PlannedChange
from gateway.consent.views import LinkView
from gateway.mail.message import Letter, without_links
from shared.locales.consent import best_language, day_text, moment_text, say

MOST_CHANGES = 20


def letter_for(view: LinkView, link: str, *, is_reminder: bool) -> Letter:
    """The mail that invites to an open link."""
    summary = view.summary
    assert summary
    assert view.expires
    language = best_language(view.language, view.desk_language)
    words = partial(say, language)
    case, kind = without_links(view.case), view.kind
    subject = words(f"mail.{kind}.subject", case=case, title=without_links(summary.title))

    facts = [f"- {_change_text(language, change)}" for change in summary.changes[:MOST_CHANGES]]
    if len(summary.changes) > MOST_CHANGES:
        facts.append(f"- {words('mail.more', count=len(summary.changes) - MOST_CHANGES)}")
    if summary.starts:
        facts.append(f"{words('page.starts')}: {day_text(language, summary.starts)}")
    if summary.ends:
        facts.append(f"{words('page.ends')}: {day_text(language, summary.ends)}")
    if summary.requester:
        facts.append(f"{words('page.requester')}: {_name(summary.requester)}")

    paragraphs = [
        words("mail.greeting", name=_name(view.person)),
        words(f"mail.{kind}.lead", case=case),
        "\n".join(facts),
        f"{words(f'mail.{kind}.action')}\n{link}",
        words("mail.closing", moment=moment_text(language, view.expires)),
    ]
    return Letter(
        words("mail.reminder", subject=subject) if is_reminder else subject, "\n\n".join(paragraphs), language
    )


def _change_text(language: str, change: PlannedChange) -> str:
    text = say(language, f"change.{change.action}", person=_name(change.person))
    particulars = change.particulars(language)
    return f"{text}: {without_links(particulars)}" if particulars else text


def _name(label: str) -> str:
    """The name without the account after it, which looks like a host name. The page shows both."""
    return without_links(re.sub(r" \(\S+\)$", "", label))
