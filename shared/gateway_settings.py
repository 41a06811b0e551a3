"""The `[gateway]` table."""

from pydantic import Field, SecretStr

from shared.toml_file import Listen, Table


class GatewaySettings(Table):
    url: str = Field("http://127.0.0.1:8081", description="Where the fleet calls the gateway.")
    listen: Listen = Field("127.0.0.1:8081", description="Where the gateway listens.")
    token: SecretStr | None = Field(None, description="The fleet's bearer token, on both sides.")
