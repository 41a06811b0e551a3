"""The route through which `doctor` checks the directory, since only the gateway holds its credentials."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.responses import Response

from gateway.findings import Finding
from gateway.http.api.routes import EITHER, ApiRoute
from gateway.http.responses import json_reply
from shared.settings import variable

if TYPE_CHECKING:
    from gateway.directory.connector import Directory


@dataclass(frozen=True)
class DirectoryApi:
    directory: "Directory | None"

    def endpoints(self) -> list[ApiRoute]:
        return [ApiRoute("GET", "directory/findings", EITHER, self._findings)]

    async def _findings(self, _request: Request, _body: Any) -> Response:
        if self.directory:
            from gateway.directory.checks import check_directory  # A gateway with no directory loads no LDAP client.

            findings = await asyncio.to_thread(check_directory, self.directory)
        else:
            findings = [Finding(grade="fail", found=f"The gateway has no {variable('directory.url')}.")]
        return json_reply([finding.model_dump() for finding in findings])
