"""The `[learning]` table."""

from pydantic import Field

from shared.toml_file import StrictConfig


class LearningSettings(StrictConfig):
    precision: float = Field(
        0.95, ge=0.5, le=0.999, description="The share of routed cases that must reach the right group."
    )
    max_cases: int = Field(50_000, ge=10, le=100_000, description="How many of the newest closed cases are kept.")
    comments_for_newest: int = Field(
        500,
        ge=0,
        description="How many of the newest cases in each state are worth more requests to read how they ended.",
    )
    refresh_minutes: float = Field(
        30, ge=0, description="How often the scheduler looks for newly closed cases. 0 turns that off."
    )
    embeddings: str | None = Field(
        None,
        description="A sentence-embedding model's Hugging Face name or folder, to match cases and articles by meaning"
        " and across languages. It needs the `embeddings` extra.",
    )
