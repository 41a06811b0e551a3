"""Making a new password."""

import secrets

# Without the characters that look alike when a password is read out or copied.
_UPPER, _LOWER, _DIGITS = "ABCDEFGHJKLMNPQRSTUVWXYZ", "abcdefghijkmnpqrstuvwxyz", "23456789"


def new_password() -> str:
    """67 random bits. No three letters stand together, so it never holds part of a name, which policies refuse."""
    return "-".join("".join(map(secrets.choice, (_UPPER, _LOWER, _DIGITS, _LOWER))) for _ in range(4))
