"""The check before every route of the console: who asks, and whether their role allows the route.

The application runs it, and no router has to remember it. So a route that nobody has listed here is not open: it needs
a login to read, and an admin to post.
"""

from typing import Annotated

from fastapi import Depends, Request

from console.people.actor import Actor
from console.web.rendering import ThisConsole
from shared.gateway.people import Act, unlisted_act

OPEN = ("/login", "/login/start", "/login/return", "/language/{code}")
"""These need no login."""

POSTS: dict[str, Act] = {
    "/logout": "view",
    "/requeue": "requeue",
    "/decide": "approve",
    "/offer": "accept",
    "/pick": "pick",
    "/picks/forget": "forget",
    "/sent": "mark_sent",
    "/dismiss": "dismiss",
    "/pause": "pause",
    "/resume": "resume",
    "/holds": "hold",
    "/holds/lift": "release",
    "/trust": "trust",
    "/traits/clear": "clear_traits",
    "/api/v1/cases/{name}/wake": "wake",
    "/api/v1/cases/{name}/requeue": "requeue",
    "/api/v1/cases/{name}/sent": "mark_sent",
    "/api/v1/cases/{name}/dismiss": "dismiss",
    "/api/v1/cases/{name}/offer/{choice}": "accept",
    "/api/v1/cases/{case}/pick": "pick",
    "/api/v1/approvals/{id}/{verb}": "approve",
    "/api/v1/pause": "pause",
    "/api/v1/resume": "resume",
}
"""What posting to each route needs. Where one route says yes or no, both answers need the same role."""


def is_api(request: Request) -> bool:
    return request.url.path.startswith("/api/")


def admit(request: Request, console: ThisConsole) -> None:
    path = request.scope["route"].path
    if path in OPEN:
        return
    act = (POSTS.get(path) if request.method == "POST" else None) or unlisted_act(request.method)
    actor = console.auth.bearer(request, only_to_wake=act == "wake") if is_api(request) else console.auth.actor(request)
    actor.require(act)


def _asker(request: Request, console: ThisConsole) -> Actor:
    return console.auth.bearer(request) if is_api(request) else console.auth.actor(request)


ThisActor = Annotated[Actor, Depends(_asker)]
