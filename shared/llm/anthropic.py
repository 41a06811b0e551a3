"""Claude, through Anthropic's SDK: at Anthropic, or on Bedrock, Vertex or Foundry."""

import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import anthropic

from shared import network
from shared.llm.clouds import is_on_messages_api
from shared.llm.model import Json, ModelDownError, ModelRefusedRequestError, Reply
from shared.llm.sdk import Endpoint, Prompt, SdkModel, Tokens
from shared.settings.model import ModelSettings
from shared.text.plain import shorten


class Platform(NamedTuple):
    client: (
        anthropic.AsyncAnthropic
        | anthropic.AsyncAnthropicBedrock
        | anthropic.AsyncAnthropicBedrockMantle
        | anthropic.AsyncAnthropicVertex
    )
    credential_errors: tuple[type[Exception], ...] = ()
    """What the cloud's own library raises when it finds no credentials, or cannot renew them."""


def _anthropic(endpoint: Endpoint, **options: Any) -> Platform:
    headers = {"anthropic-workspace-id": endpoint.account} if endpoint.account else {}
    return Platform(anthropic.AsyncAnthropic(api_key=endpoint.key, default_headers=headers, **options))


def _foundry(endpoint: Endpoint, **options: Any) -> Platform:
    return Platform(anthropic.AsyncAnthropicFoundry(api_key=endpoint.key, **options))


def _bedrock(endpoint: Endpoint, **options: Any) -> Platform:
    from botocore.exceptions import BotoCoreError, ClientError

    kind = (
        anthropic.AsyncAnthropicBedrockMantle if is_on_messages_api(endpoint.name) else anthropic.AsyncAnthropicBedrock
    )
    if not endpoint.key:
        os.environ.pop("AWS_BEARER_TOKEN_BEDROCK", None)  # Compose sets it empty, and the SDK would send that as a key.
    client = kind(api_key=endpoint.key or None, aws_region=endpoint.region, **options)
    return Platform(client, (BotoCoreError, ClientError, RuntimeError))


def _vertex(endpoint: Endpoint, **options: Any) -> Platform:
    from google.auth.exceptions import GoogleAuthError

    client = anthropic.AsyncAnthropicVertex(region=endpoint.region, project_id=endpoint.account, **options)
    return Platform(client, (GoogleAuthError, RuntimeError))


_PLATFORMS: dict[str, Callable[..., Platform]] = {
    "anthropic": _anthropic,
    "foundry": _foundry,
    "bedrock": _bedrock,
    "vertex": _vertex,
}


class AnthropicModel(SdkModel):
    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        super().__init__(endpoint, settings)
        http = anthropic.DefaultAsyncHttpxClient(**network.http_options(endpoint.url))
        self._platform = _PLATFORMS[endpoint.provider](endpoint, base_url=endpoint.url, max_retries=0, http_client=http)
        self._takes_strict_tools = True

    async def _complete(self, prompt: Prompt) -> Reply:
        if self._takes_strict_tools:
            try:
                return await self._ask(prompt)
            except ModelRefusedRequestError as error:
                if not ("strict" in error.said or "structured_outputs" in error.said):
                    raise
        # A cloud may lack strict tools for a new model, or forbid them by policy. Callers check the arguments anyway.
        lax = [{key: value for key, value in tool.items() if key != "strict"} for tool in prompt.tools]
        reply = await self._ask(prompt._replace(tools=lax))
        self._takes_strict_tools = False
        return reply

    async def _ask(self, prompt: Prompt) -> Reply:
        message = json.loads(await self._post(self._body(prompt)))
        counts = message["usage"]
        tokens = Tokens(
            fresh=counts["input_tokens"],
            cached=counts.get("cache_read_input_tokens") or 0,
            written=counts.get("cache_creation_input_tokens") or 0,
            output=counts["output_tokens"],
        )
        return Reply(blocks=message["content"], stop_reason=message["stop_reason"], usage=self._usage(tokens))

    def _body(self, prompt: Prompt) -> Json:
        # No sampling settings, prefill, thinking or forced tool: current models reject one or another of them.
        body: Json = {"model": self.name, "max_tokens": prompt.max_tokens, "messages": prompt.messages}
        if prompt.system:
            body["system"] = [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}]
        if prompt.tools:
            body["tools"] = prompt.tools
        if self._settings.effort:
            body["output_config"] = {"effort": self._settings.effort}
        return body

    async def _post(self, body: Json) -> bytes:
        if self._platform.credential_errors:
            network.share_with_libraries()  # The cloud's library may be about to renew its token.
        try:
            # `messages.create` would walk and rebuild every dictionary both ways, which costs more than the call.
            return await self._platform.client.post("/v1/messages", body=body, cast_to=bytes)
        except anthropic.APIStatusError as error:
            raise self._rejected(error.status_code, error.body, error.response.headers) from None
        except anthropic.AnthropicError as error:
            raise self._unreachable(error) from None
        except self._platform.credential_errors as error:
            why = f"{self.provider} got no credentials ({type(error).__name__}): check {self._endpoint.credential}"
            raise ModelDownError(why, status=401, said=shorten(str(error), 200)) from None
