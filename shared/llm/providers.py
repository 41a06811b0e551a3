"""The providers, and which of them the settings and the environment choose.

Each SDK takes tens of MiB, so only the one in use is imported.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from shared.errors import SetupError
from shared.llm import clouds
from shared.llm.model import Model
from shared.llm.sdk import Endpoint
from shared.llm.variables import base_url, required, variable
from shared.settings.model import ModelSettings

CHOSEN_BY_KEY = ("anthropic", "openrouter", "openai")
"""In the order in which `auto` tries them. For one named `acme`, the key is in ACME_API_KEY."""


class Provider(NamedTuple):
    endpoint: Callable[[ModelSettings], Endpoint]
    client: Callable[[Endpoint, ModelSettings], Model]


def _anthropic_client(endpoint: Endpoint, settings: ModelSettings) -> Model:
    from shared.llm.anthropic import AnthropicModel

    return AnthropicModel(endpoint, settings)


def _openai_client(endpoint: Endpoint, settings: ModelSettings) -> Model:
    from shared.llm.openai import OpenAiModel

    return OpenAiModel(endpoint, settings)


def _key_variable(provider: str) -> str:
    return f"{provider.upper()}_API_KEY"


def _hosted(provider: str, settings: ModelSettings, *, model: str, url: str) -> Endpoint:
    credential = _key_variable(provider)
    key = required(variable(credential), provider, credential)
    url = settings.url or base_url(f"{provider.upper()}_BASE_URL") or url
    return Endpoint(provider, settings.name or model, url, credential, key)


def _anthropic(settings: ModelSettings) -> Endpoint:
    model = variable("ANTHROPIC_MODEL") or clouds.CLAUDE
    hosted = _hosted("anthropic", settings, model=model, url="https://api.anthropic.com")
    return replace(hosted, account=settings.workspace or variable("ANTHROPIC_WORKSPACE_ID"))


def _openrouter(settings: ModelSettings) -> Endpoint:
    model = variable("OPENROUTER_MODEL") or "anthropic/claude-sonnet-5.5"
    return _hosted("openrouter", settings, model=model, url="https://openrouter.ai/api/v1")


def _openai(settings: ModelSettings) -> Endpoint:
    return _hosted("openai", settings, model=variable("CHAT_MODEL") or "gpt-4o", url="https://api.openai.com/v1")


def _local(settings: ModelSettings) -> Endpoint:
    if not settings.url:
        raise SetupError("model.url: is not set, and the provider `local` has no default")
    credential = _key_variable("local")
    return Endpoint("local", settings.name or "local", settings.url, credential, variable(credential))


PROVIDERS = {
    "anthropic": Provider(_anthropic, _anthropic_client),
    "bedrock": Provider(clouds.bedrock, _anthropic_client),
    "vertex": Provider(clouds.vertex, _anthropic_client),
    "foundry": Provider(clouds.foundry, _anthropic_client),
    "openrouter": Provider(_openrouter, _openai_client),
    "openai": Provider(_openai, _openai_client),
    "local": Provider(_local, _openai_client),
}


def connect(settings: ModelSettings) -> Model | None:
    """A client for the chosen model, or None if there is to be no model."""
    chosen = endpoint(settings)
    return PROVIDERS[chosen.provider].client(chosen, settings) if chosen else None


def endpoint(settings: ModelSettings) -> Endpoint | None:
    """The model that the settings and the environment choose. Imports no SDK."""
    name: str = settings.provider
    if name == "auto":
        name = next((each for each in CHOSEN_BY_KEY if variable(_key_variable(each))), "offline")
    return None if name == "offline" else PROVIDERS[name].endpoint(settings)
