"""Where Claude is on each cloud. `auto` chooses none: a machine may hold their credentials for other work."""

from shared.llm.sdk import Endpoint
from shared.llm.variables import base_url, required, variable
from shared.settings.model import ModelSettings

CLAUDE = "claude-sonnet-5-6"


def is_on_messages_api(name: str) -> bool:
    """Bedrock has two endpoints. An inference profile, an ARN or an id with a version belongs to the older one."""
    return name.startswith("anthropic.") and ":" not in name


def bedrock(settings: ModelSettings) -> Endpoint:
    name = settings.name or f"anthropic.{CLAUDE}"
    region = settings.region or variable("AWS_REGION", "AWS_DEFAULT_REGION")
    required(region, "bedrock", "model.region (or AWS_REGION)")
    if is_on_messages_api(name):
        url = base_url("ANTHROPIC_BEDROCK_MANTLE_BASE_URL") or f"https://bedrock-mantle.{region}.api.aws/anthropic"
    else:
        url = base_url("ANTHROPIC_BEDROCK_BASE_URL") or f"https://bedrock-runtime.{region}.amazonaws.com"
    key = variable("AWS_BEARER_TOKEN_BEDROCK")
    credential = "AWS_BEARER_TOKEN_BEDROCK" if key else "this process's AWS role or access key"
    return Endpoint("bedrock", name, settings.url or url, credential, key, region=region)


def vertex(settings: ModelSettings) -> Endpoint:
    region = required(settings.region or variable("CLOUD_ML_REGION"), "vertex", "model.region (or CLOUD_ML_REGION)")
    project = settings.project or variable("ANTHROPIC_VERTEX_PROJECT_ID")
    required(project, "vertex", "model.project (or ANTHROPIC_VERTEX_PROJECT_ID)")
    hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    host = hosts.get(region, f"{region}-aiplatform")
    url = settings.url or base_url("ANTHROPIC_VERTEX_BASE_URL") or f"https://{host}.googleapis.com/v1"
    credential = "this process's Google account or GOOGLE_APPLICATION_CREDENTIALS"
    return Endpoint("vertex", settings.name or CLAUDE, url, credential, region=region, account=project)


def foundry(settings: ModelSettings) -> Endpoint:
    credential = "ANTHROPIC_FOUNDRY_API_KEY"
    key = required(variable(credential), "foundry", credential)
    url = settings.url or base_url("ANTHROPIC_FOUNDRY_BASE_URL")
    if not url:
        what = "model.url (or ANTHROPIC_FOUNDRY_RESOURCE)"
        resource = required(variable("ANTHROPIC_FOUNDRY_RESOURCE"), "foundry", what)
        url = f"https://{resource}.services.ai.azure.com/anthropic/"
    return Endpoint("foundry", settings.name or CLAUDE, url, credential, key)
