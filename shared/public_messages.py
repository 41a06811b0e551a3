"""The form of the fleet's messages to requesters. They bear no mark, so the fleet knows them by their first words."""

from shared.locales import languages, translate
from shared.text.normalize import fold_name


def public_message(language: str, body: str) -> str:
    """A body that was drafted for a technician to send has a greeting of its own."""
    body = body.removeprefix(translate(language, "requester.greeting")).lstrip()
    return f"{translate(language, 'requester.sender')} {body}"


def has_fleets_heading(text: str) -> bool:
    """In any language, since that setting may have changed. A reply that quotes a message begins otherwise."""
    return text.startswith(tuple(translate(each, "requester.sender") for each in languages()))


def tells_of_fix(text: str) -> bool:
    """Whether one of the fleet's messages says what was done, and so is neither a question nor advice."""
    return any(fold_name(translate(each, "requester.if_not")) in fold_name(text) for each in languages())
