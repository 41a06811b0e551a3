"""The route through which `doctor` checks the mail server, since only the gateway holds its login."""

import asyncio
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from gateway.http.api.routes import EITHER, ApiRoute
from gateway.http.responses import json_reply
from shared.settings import Settings


@dataclass(frozen=True)
class MailApi:
    settings: Settings

    def endpoints(self) -> list[ApiRoute]:
        return [ApiRoute("GET", "mail/findings", EITHER, self._findings)]

    async def _findings(self, _request: Request, _body: Any) -> Response:
        from gateway.consent.checks import check_mail  # Its HTTP client would else be loaded by every gateway.

        findings = await asyncio.to_thread(check_mail, self.settings)
        return json_reply([finding.model_dump() for finding in findings])
