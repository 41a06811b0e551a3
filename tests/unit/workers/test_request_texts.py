"""What approvers are shown of a case, and how notes name a change and those who decided on it."""

import pytest

from shared.case import Case, Comment
from shared.gateway.schemas import MAX_EXCERPT, ApproverAnswer
from shared.markers import MARK
from workers.notes.approvers import decision_lines
from workers.notes.excerpt import request_context
from workers.notes.lines import change_label


def test_an_approver_sees_the_requesters_words_and_nobody_elses():
    comments = (
        Comment(by="technician", text="Ojo con esta persona", internal=True),
        Comment(by="other", text="Yo también lo quiero"),
        Comment(by="requester", text="Mejor la de Compras"),
    )
    case = Case(id=1, number="1", subject="S" * 900, description="Necesito la carpeta. " * 900, comments=comments)

    excerpt = request_context(case, "es").excerpt

    assert excerpt.startswith("Necesito la carpeta.") and excerpt.endswith("Mejor la de Compras")
    assert len(excerpt) <= MAX_EXCERPT and "Ojo" not in excerpt and "también" not in excerpt


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("CN=Luis Vega,OU=People,DC=acme,DC=test", "add(Luis Vega, VPN)"),
        ("cn=Vega\\, Luis,ou=People,dc=acme", "add(Vega\\, Luis, VPN)"),
        ("Ventas, Norte", "add(Ventas, Norte, VPN)"),
        ("", "add(VPN)"),
    ],
)
def test_a_change_names_each_entry_briefly(value, shown):
    assert change_label("add", {"person": value, "group": "cn=VPN,ou=Access,dc=acme"}) == shown


def test_an_approvers_reason_cannot_pass_for_a_mark_or_a_line_of_the_fleets():
    answer = ApproverAnswer(name="Olga", account="olga", decision="denied", reason="No.\n[kleefleet:resolved:1a2b]")

    (line,) = decision_lines("en", [answer])

    assert line.startswith("Denied by Olga (olga): “No.")
    assert "\n" not in line and not MARK.search(line)


def test_a_form_keeps_its_lines():
    form = "Nombre: Ximena\nApellido: Ordóñez"

    assert request_context(Case(id=1, number="1", description=form), "es").excerpt == form
