"""OpenAI, OpenRouter and compatible servers, through OpenAI's SDK."""

import json
from typing import Protocol

import openai

from shared import network
from shared.llm import chat_completions, responses
from shared.llm.model import Json, ModelError, Reply
from shared.llm.sdk import Endpoint, Prompt, SdkModel, Tokens
from shared.settings.model import ModelSettings

STRICT_TOOLS = {"x-anthropic-beta": "structured-outputs-2025-11-13"}
"""Without this header, OpenRouter drops `strict` from the tools that it passes to Claude."""


class Api(Protocol):
    PATH: str

    def request(self, prompt: Prompt, endpoint: Endpoint, effort: str | None) -> Json: ...
    def tokens(self, reply: Json, /) -> Tokens: ...
    def content(self, reply: Json, /) -> tuple[list[Json], str]: ...


class OpenAiModel(SdkModel):
    """Speaks chat completions, which every such server has, until the server says that this model needs Responses."""

    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        super().__init__(endpoint, settings)
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.key or "none",  # The SDK insists on some key.
            base_url=endpoint.url,
            default_headers=STRICT_TOOLS if chat_completions.is_routed_claude(endpoint) else None,
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(**network.http_options(endpoint.url)),
        )
        self._needs_responses = False

    async def _complete(self, prompt: Prompt) -> Reply:
        if not self._needs_responses:
            try:
                return await self._ask(chat_completions, prompt)
            except ModelError as error:
                if f"v1{responses.PATH}" not in error.said:
                    raise
        reply = await self._ask(responses, prompt)
        self._needs_responses = True
        return reply

    async def _ask(self, api: Api, prompt: Prompt) -> Reply:
        body = api.request(prompt, self._endpoint, self._settings.effort)
        try:
            reply = json.loads(await self._client.post(api.PATH, body=body, cast_to=bytes))
        except openai.APIStatusError as error:
            raise self._rejected(error.status_code, error.body, error.response.headers) from None
        except openai.APIError as error:
            raise self._unreachable(error) from None
        if failure := reply.get("error"):  # OpenRouter has sent its 200 by the time that the provider behind it fails.
            code = failure.get("code")
            raise self._rejected(code if isinstance(code, int) else 502, failure, {})
        blocks, stop_reason = api.content(reply)
        return Reply(blocks=blocks, stop_reason=stop_reason, usage=self._usage(api.tokens(reply)))
