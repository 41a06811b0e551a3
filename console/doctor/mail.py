"""The checks of mail and its links: made here if the gateway's settings are here, and otherwise by the gateway."""

from console.doctor.report import DoctorReport
from gateway.consent.checks import check_mail
from gateway.findings import Finding
from gateway.project import Project
from shared.errors import FleetError
from shared.gateway.client import Gateway
from shared.settings import Settings, variable

TOPIC = "mail"


def check(settings: Settings, project: Project, report: DoctorReport, *, gateway_is_here: bool) -> None:
    if not settings.mail.url and not any(runbook.needs_directory for runbook in project.runbooks.values()):
        return
    # Whatever listens at the default address is not known to be this project's, so it is shown no token.
    if gateway_is_here and (settings.mail.url or "url" not in settings.gateway.model_fields_set):
        findings = check_mail(settings)
    else:
        findings = _from_gateway(settings)
    for finding in findings:
        report.add(TOPIC, finding.grade, finding.found, finding.remedy)


def _from_gateway(settings: Settings) -> list[Finding]:
    try:
        return [Finding.model_validate(each) for each in Gateway(settings).mail_findings()]
    except FleetError as error:
        remedy = f"Run doctor again when the gateway is up, or where it has {variable('mail.url')}."
        return [Finding(grade="note", found=f"Not checked: the gateway could not be asked. {error}", remedy=remedy)]
