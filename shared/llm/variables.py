"""Reading the providers' own environment variables. A setting under `[model]` wins over its variable."""

import os

from shared.errors import SetupError


def variable(*names: str) -> str:
    """The first that is set, or an empty text."""
    for name in names:
        value = os.environ.get(name, "").strip()
        if not (value.isascii() and value.isprintable()):
            raise SetupError(f"{name}: holds a character that it cannot have; paste it again")
        if value:
            return value
    return ""


def base_url(name: str) -> str:
    url = variable(name)
    if url and not url.startswith(("http://", "https://")):
        raise SetupError(f"{name}: must start with https:// or http://")
    return url


def required(value: str, provider: str, what: str) -> str:
    if not value:
        raise SetupError(f"model.provider: is {provider}, but {what} is not set")
    return value
