"""Who runs a command. Only the token says: a shell's user name is whatever its owner sets."""

from console.people.actor import Actor
from console.people.people import People
from shared.errors import UnavailableError
from shared.gateway.people import TOKEN_PREFIX
from shared.settings import Settings
from shared.settings.secrets import bearer_token


def shell_actor(settings: Settings, people: People | None = None) -> Actor:
    people = people or People(settings)
    if not settings.operator.token:
        return people.unnamed()
    token = bearer_token(settings.operator.token, "operator.token")
    if token.startswith(TOKEN_PREFIX):
        return people.identify(token)
    # Only a gateway knows the operator token. With none to ask, the command can reach nothing but Redis.
    if not people.gateway:
        return people.first_admin(token)
    try:
        return people.identify(token)
    except UnavailableError:
        return people.first_admin(token)
