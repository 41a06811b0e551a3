"""The directory's checks: made here if its settings are here, and otherwise by the gateway, which alone holds them."""

from contextlib import closing

from console.doctor.report import DoctorReport
from gateway.directory.checks import check_directory
from gateway.directory.connector import Directory
from gateway.findings import Finding
from gateway.project import Project
from gateway.tools.directory import DirectoryManifest
from shared.errors import FleetError
from shared.gateway.client import Gateway
from shared.settings import Settings, variable

TOPIC = "directory"


def check(settings: Settings, project: Project, report: DoctorReport, *, gateway_is_here: bool) -> None:
    if settings.directory.url and (settings.directory.password or gateway_is_here):
        with closing(Directory(settings.directory, project.approver_groups)) as directory:
            findings = check_directory(directory)
    elif any(isinstance(tool, DirectoryManifest) for tool in project.tools.values()):
        findings = _from_gateway(settings, gateway_is_here=gateway_is_here)
    else:
        return
    for finding in findings:
        report.add(TOPIC, finding.grade, finding.found, finding.remedy)


def _from_gateway(settings: Settings, *, gateway_is_here: bool) -> list[Finding]:
    remedy = f"Give the gateway {variable('directory.url')} and the rest of docs/directory.md, and run doctor there."
    unchecked = "Not checked: its settings are not here, and the gateway could not be asked."
    # Whatever listens at the default address is not known to be this project's, so it is shown no token.
    if gateway_is_here and "url" not in settings.gateway.model_fields_set:
        return [Finding(grade="warn", found=unchecked, remedy=remedy)]
    try:
        return [Finding.model_validate(each) for each in Gateway(settings).directory_findings()]
    except FleetError as error:
        return [Finding(grade="note", found=f"{unchecked} {error}", remedy=remedy)]
