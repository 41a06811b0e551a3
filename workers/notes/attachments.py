"""What a hand-over says of the attachments, so that a technician need not open a log to see its error."""

from collections.abc import Iterator, Sequence

from shared.case import FileText
from shared.locales import translate
from workers.notes.lines import one_line

MOST_NAMES = 5


def attachment_lines(language: str, attached: Sequence[FileText], *, may_be_cause: bool) -> Iterator[str]:
    """With `may_be_cause`, the reason for the hand-over may stand in a file and nowhere in the case."""
    read = [one_line(each.file.name, 80) for each in attached if each.text]
    if read and may_be_cause:
        yield translate(language, "attachment.may_be_cause", names=", ".join(read))
    for each in attached:
        if each.errors:
            yield translate(language, "attachment.errors", name=one_line(each.file.name, 80))
            yield from (f"- {one_line(line, 200)}" for line in each.errors)
    for reason in dict.fromkeys(each.unread for each in attached if each.unread):
        names = [one_line(each.file.name, 80) for each in attached if each.unread == reason]
        listed = ", ".join(names[:MOST_NAMES]) + (", …" if len(names) > MOST_NAMES else "")
        yield translate(language, "attachment.not_read", names=listed, why=_why(language, reason))


def _why(language: str, reason: str) -> str:
    return translate(language, f"attachment.unread.{reason}")
