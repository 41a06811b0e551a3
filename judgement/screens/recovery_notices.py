"""Mail from a monitor that reports a recovery. It repeats the fault's name, and so reads like a report of it."""

import re

from shared.text.normalize import fold

_WELL = (
    r"(?:recovery|recovered|resolved|ok|up|cleared|clear|closed|healthy|restored|normal"
    r"|recuperacion|(?:recuperad|resuelt|resolvid|restablecid|normalizad|solucionad|cerrad)[oa])"
)
_TAGGED = re.compile(
    rf"[\[(] ?{_WELL}(?::\d+)? ?[\])]|^\W*(?:\w+\] *)?(?:(?:re|rv|fwd?): *)*{_WELL}(?: in [\w ]{{1,20}})? ?[:|!-]"
    rf"|^\W*(?:recovery|recovered|resolved)\b|(?:[:|-]|\bis(?: now)?) {_WELL}\W*$"
)
_STATUS = re.compile(
    rf"^[^\w\n]{{0,8}}(?:(?:new|current|nuevo|alert|problem|trigger|service|host) )?"
    rf"(?:estado|status|state|notification type|tipo de notificacion)(?: actual)?[* ]*[:=][* ]*{_WELL}\b"
    rf"|(?:->|=>) ?{_WELL}\W*$",
    re.MULTILINE,
)


def reports_recovery(subject: str, body: str) -> bool:
    return bool(_TAGGED.search(fold(subject)) or _STATUS.search(fold(body)))
