"""The `[flower]` table."""

from pydantic import Field, SecretStr

from shared.toml_file import Listen, StrictConfig


class FlowerSettings(StrictConfig):
    listen: Listen = Field("127.0.0.1:5555", description="Where Flower listens.")
    password: SecretStr | None = Field(
        None, description="The password of Flower's user `operator`, or a reference. Unset, it is the operator token."
    )
    max_tasks: int = Field(10_000, ge=100, description="How many of the newest tasks Flower keeps in memory.")
