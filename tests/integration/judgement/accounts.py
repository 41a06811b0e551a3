"""A made-up account at each provider, served on loopback. Every credential is given, so no SDK goes looking for one."""

import json
import os

import trustme

from practice.model.server import TOKEN_PATH

WAYS = ["anthropic", "openai", "responses", "openrouter", "local", "bedrock", "bedrock-profile", "vertex", "foundry"]


def environment(way, server, folder):
    for name in [each for each in os.environ if each.startswith(("AWS_", "GOOGLE_", "CLOUD_ML_"))]:
        del os.environ[name]
    if way in ("anthropic", "openai", "openrouter"):
        return server.environment(way)
    if way == "responses":
        return server.environment("openai") | {"CHAT_MODEL": "gpt-5.6-terra"}
    provider = way.partition("-")[0]
    url = f"{server.url}/v1" if way == "local" else server.url
    return {"KLEEFLEET_MODEL_PROVIDER": provider, "KLEEFLEET_MODEL_URL": url, **_credentials(way, server, folder)}


def _credentials(way, server, folder):
    aws = {"AWS_REGION": "eu-west-1", "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull}
    aws["AWS_BEARER_TOKEN_BEDROCK"] = ""  # As Compose leaves it.
    if way == "vertex":
        return {
            "CLOUD_ML_REGION": "eu",
            "ANTHROPIC_VERTEX_PROJECT_ID": "made-up",
            "GOOGLE_APPLICATION_CREDENTIALS": _service_account(server, folder),
        }
    return {
        "local": {"LOCAL_API_KEY": "made-up"},
        "foundry": {"ANTHROPIC_FOUNDRY_API_KEY": "made-up"},
        "bedrock": aws | {"AWS_ACCESS_KEY_ID": "MADEUP", "AWS_SECRET_ACCESS_KEY": "made-up"},
        "bedrock-profile": aws
        | {"AWS_BEARER_TOKEN_BEDROCK": "made-up", "KLEEFLEET_MODEL_NAME": "eu.anthropic.claude-sonnet-5-6"},
    }[way]


def _service_account(server, folder):
    account = {
        "type": "service_account",
        "project_id": "made-up",
        "client_email": "fleet@example.org",
        "private_key": trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.bytes().decode(),
        "token_uri": server.url + TOKEN_PATH,
    }
    (folder / "account.json").write_text(json.dumps(account))
    return str(folder / "account.json")
