"""The `[model]` table. Keys are not in it: they come from the providers' own environment variables."""

from typing import Literal

from pydantic import Field

from shared.toml_file import StrictConfig

_IDENTIFIER = r"^[A-Za-z0-9][A-Za-z0-9_.:-]*$"


class ModelSettings(StrictConfig):
    provider: Literal[
        "auto", "anthropic", "openrouter", "openai", "bedrock", "vertex", "foundry", "local", "offline"
    ] = Field(
        "auto", description="`auto` takes the first key set: Anthropic, OpenRouter, OpenAI. `offline` uses no model."
    )
    name: str | None = Field(None, description="The model, if not the provider's default.")
    url: str | None = Field(
        None,
        pattern=r"^https?://[^\s/]+",
        description="The provider's base URL. `local` needs one that speaks OpenAI's chat completions.",
    )
    workspace: str | None = Field(
        None, pattern=_IDENTIFIER, description="The workspace's Id, for an Anthropic key that is not tied to one."
    )
    region: str | None = Field(None, pattern=_IDENTIFIER, description="The region of Bedrock or Vertex.")
    project: str | None = Field(None, pattern=_IDENTIFIER, description="The Google Cloud project of Vertex.")
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = Field(
        None, description="How much the model thinks, if not its default. Not every model takes every level."
    )
    outage_minutes: float = Field(
        10, ge=0, description="How long cases wait for a model that is down, before the offline engine carries on."
    )
    timeout_seconds: float = Field(60, gt=0, le=600, description="The longest that one call may take, whole.")
    max_tokens: int = Field(4096, ge=256, le=20_000, description="The most that one reply may hold, thinking included.")
    min_confidence: float = Field(0.8, ge=0, le=1, description="A model less sure than this selects no runbook.")
    max_checks: int = Field(4, ge=0, le=20, description="Read-only tool calls in one investigation. 0 turns it off.")
    investigation_seconds: float = Field(90, gt=0, le=600, description="The longest that one investigation may take.")
    case_usd: float = Field(
        0.25, ge=0, description="Once one run of a case has cost this, the offline engine finishes that run."
    )
    day_usd: float = Field(25, ge=0, description="Once a UTC day has cost this, the offline engine carries on.")
    input_price: float = Field(2, ge=0, description="USD for a million input tokens. Set it to what you pay.")
    cached_price: float = Field(0.1, ge=0, description="USD for a million input tokens read from the cache.")
    output_price: float = Field(10, ge=0, description="USD for a million output tokens.")
