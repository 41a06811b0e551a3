"""The days of the week, as operators type them."""

NAMES = (
    "monday lunes",
    "tuesday martes",
    "wednesday miércoles miercoles",
    "thursday jueves",
    "friday viernes",
    "saturday sábado sabado",
    "sunday domingo",
)
SHORTEST = 3


def weekday(typed: str) -> int | None:
    """0 for Monday, from a name in English or Spanish or its first three letters or more."""
    start = typed.strip().casefold()
    if len(start) < SHORTEST:
        return None
    return next((day for day, names in enumerate(NAMES) if any(each.startswith(start) for each in names.split())), None)
