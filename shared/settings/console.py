"""The `[console]` table."""

from pydantic import Field, SecretStr

from shared.toml_file import Listen, StrictConfig


class ConsoleSettings(StrictConfig):
    listen: Listen = Field("127.0.0.1:8080", description="Where the web console listens.")
    session_hours: float = Field(12, gt=0, le=24 * 90, description="How long a login lasts.")
    wake_token: SecretStr | None = Field(None, description="A bearer token for the desk that can only wake cases.")
