"""The `[console]` and `[flower]` tables."""

from pydantic import Field

from shared.toml_file import Listen, Table


class ConsoleSettings(Table):
    listen: Listen = Field("127.0.0.1:8080", description="Where the web console listens.")


class FlowerSettings(Table):
    listen: Listen = Field("127.0.0.1:5555", description="Where Flower listens.")
