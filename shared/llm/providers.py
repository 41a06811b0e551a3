"""The providers, and which of them the settings and the environment choose.

Each SDK takes tens of MiB, so only the one in use is imported.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from shared.errors import SetupError
from shared.llm.model import Model
from shared.llm.sdk import Endpoint
from shared.settings.model import ModelSettings


class Provider(NamedTuple):
    """A hosted provider. For one named `acme`, the key is in ACME_API_KEY and another URL in ACME_BASE_URL."""

    client: Callable[[Endpoint, ModelSettings, str], Model]
    model_variable: str
    default_model: str
    default_url: str


def _anthropic_client(endpoint: Endpoint, settings: ModelSettings, key: str) -> Model:
    from shared.llm.anthropic import AnthropicModel

    return AnthropicModel(endpoint, settings, key)


def _openai_client(endpoint: Endpoint, settings: ModelSettings, key: str) -> Model:
    from shared.llm.openai import OpenAiModel

    return OpenAiModel(endpoint, settings, key)


PROVIDERS = {
    "anthropic": Provider(_anthropic_client, "ANTHROPIC_MODEL", "claude-sonnet-5-6", "https://api.anthropic.com"),
    "openrouter": Provider(
        _openai_client, "OPENROUTER_MODEL", "anthropic/claude-sonnet-4", "https://openrouter.ai/api/v1"
    ),
    "openai": Provider(_openai_client, "CHAT_MODEL", "gpt-4o", "https://api.openai.com/v1"),
}
"""In the order in which `auto` tries them."""


def connect(settings: ModelSettings) -> Model | None:
    """A client for the chosen model, or None if there is to be no model."""
    chosen = endpoint(settings)
    if chosen is None:
        return None
    if chosen.provider == "local":
        return _openai_client(chosen, settings, "none")  # The SDK insists on some key.
    return PROVIDERS[chosen.provider].client(chosen, settings, _key(chosen.key_variable))


def endpoint(settings: ModelSettings) -> Endpoint | None:
    """The model that the settings and the environment choose. Imports no SDK."""
    if settings.provider == "offline":
        return None
    if settings.provider == "local":
        if not settings.url:
            raise SetupError("model.url: is not set, and the provider `local` has no default")
        return Endpoint("local", settings.name or "local", settings.url, "")
    if settings.provider == "auto":
        with_keys = (name for name in PROVIDERS if _key(_key_variable(name)))
        return next((_hosted(name, settings) for name in with_keys), None)
    return _hosted(settings.provider, settings)


def _hosted(name: str, settings: ModelSettings) -> Endpoint:
    provider, key_variable, url_variable = PROVIDERS[name], _key_variable(name), f"{name.upper()}_BASE_URL"
    if not _key(key_variable):
        raise SetupError(f"model.provider: is {name}, but {key_variable} is not set")
    url = settings.url or os.environ.get(url_variable) or provider.default_url
    if not url.startswith(("http://", "https://")):
        raise SetupError(f"{url_variable}: must start with https:// or http://")
    model = settings.name or os.environ.get(provider.model_variable) or provider.default_model
    return Endpoint(name, model, url, key_variable)


def _key_variable(provider: str) -> str:
    return f"{provider.upper()}_API_KEY"


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable}: holds a character that no key has; paste it again")
    return key
