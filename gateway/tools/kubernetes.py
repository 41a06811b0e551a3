"""Kubernetes tools: a request to the API server of the cluster that the gateway runs in, as its service account."""

import os
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pydantic import Field

from gateway.errors import InvalidCallError
from gateway.tools.call import ToolCall
from gateway.tools.executor import ExecutorContext
from gateway.tools.http import HttpAction, HttpSection, Method, Route, send
from gateway.tools.manifest import Manifest, Template
from gateway.tools.outputs import ToolResult
from shared.toml_file import StrictConfig

NOT_IN_A_POD = "KUBERNETES_SERVICE_HOST is not set, so the gateway is not in a pod"


class KubernetesSection(StrictConfig):
    method: Method = "GET"
    path: str = Field(pattern="^/")
    body_template: str = ""
    service_account: Path = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class KubernetesManifest(Manifest):
    kubernetes: KubernetesSection

    @cached_property
    def request(self) -> HttpSection:
        host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
        if not host:
            raise InvalidCallError(NOT_IN_A_POD)
        section = self.kubernetes
        server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        headers = {"Content-Type": "application/merge-patch+json"} if section.method == "PATCH" else {}
        return HttpSection(
            method=section.method, url=server + section.path, headers=headers, body_template=section.body_template
        )

    def templates(self) -> Iterator[Template]:
        yield Template("kubernetes.path", self.kubernetes.path, may_hold_secrets=False)
        yield Template("kubernetes.body_template", self.kubernetes.body_template, may_hold_secrets=True)

    def warnings(self) -> Iterator[str]:
        if not os.environ.get("KUBERNETES_SERVICE_HOST"):
            yield f"kubernetes: {NOT_IN_A_POD}"
        elif not (self.kubernetes.service_account / "token").exists():
            yield "kubernetes: the pod has no service account's token; set the chart's gateway.serviceAccountName"

    def action(self, values: Mapping[str, str]) -> HttpAction:
        return self.request.action(values)


class KubernetesExecutor:
    def __init__(self, _context: ExecutorContext) -> None:
        """A request needs nothing of the gateway."""

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        manifest, action = call.manifest, call.action
        assert isinstance(manifest, KubernetesManifest) and isinstance(action, HttpAction)
        folder = manifest.kubernetes.service_account
        try:
            # Read for each call, since the kubelet renews both.
            token = (folder / "token").read_text().strip()
            trust = ssl.create_default_context(cafile=folder / "ca.crt")
        except OSError as error:
            return ToolResult(problem=f"the service account in {folder} cannot be read: {error.strerror}", ran=False)
        action = replace(action, headers={**action.headers, "authorization": f"Bearer {token}"})
        route = Route.of(verify=trust)
        async with route.transport:
            return await send(route, manifest.request, action, seconds, manifest.output.max_bytes)
