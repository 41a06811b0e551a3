import csv
import io

from console.people.people import UnknownTokenError
from shared.errors import UnavailableError
from shared.gateway.people import NotAllowedError


def story(records):
    return [(each["action"], each["person"]) for each in records]


def test_the_log_says_who_asked_who_approved_and_what_ran_once_each(office):
    case, approval = office.awaiting_approval()
    api = office.caller("console", office.tokens["approver"])

    for _ in range(2):
        api.post(f"/api/v1/approvals/{approval}/approve")
    office.rig.until(lambda: case.solutions)

    records = office.report("audit", "log", "--case", case.number)
    assert [each["action"] for each in records] == ["ask", "outcome", "approve", "run", "outcome"]
    assert (records[0]["person"], records[0]["via"]) == (case.requester, "desk")
    assert (records[2]["person"], records[2]["role"], records[2]["via"]) == ("a.approver", "approver", "token")
    assert records[3]["detail"].startswith("share_purge(") and records[4]["detail"].startswith("proved")
    assert office.report("audit", "log", "--case", str(case.id)) == records
    assert api.get("/api/v1/audit", params={"case": case.number}).json() == records[::-1]
    assert "a.approver" in office.logged_in(office.tokens["viewer"]).get(f"/audit?case={case.number}&since=").text
    assert office.report("audit", "verify")["status"] == "complete"


def test_a_reason_stays_text_on_the_page_and_in_the_export(office):
    token, reason = office.add("josé", "approver"), '=HYPERLINK("x","<b>año</b>")'
    office.cli(token, "pause", "--reason", reason)
    office.cli(token, "resume")
    browser = office.logged_in(token)

    exported = browser.get("/audit.csv", params={"person": "JOSÉ"}).content.decode("utf-8-sig")

    rows = list(csv.DictReader(io.StringIO(exported)))
    assert [(each["action"], each["detail"]) for each in rows] == [("resume", ""), ("pause", f"'{reason}")]
    assert "<b>año" not in browser.get("/audit", params={"person": "josé"}).text


def test_removal_ends_a_token_and_its_sessions_at_once_and_a_namesake_does_not_revive_them(office):
    token = office.add("rita", "approver")
    browser = office.logged_in(token)
    assert browser.get("/audit").status_code == 200

    office.cli(office.admin, "operator", "remove", "Rita")
    office.add("rita", "approver")

    assert browser.get("/audit").status_code == 303
    assert office.caller("console", token).get("/api/v1/status").status_code == 401
    assert office.caller("gateway", token).post("/api/v1/pause").status_code == 401
    assert isinstance(office.cli(token, "pause").exception, UnknownTokenError)
    changes = story(office.report("audit", "log", "--account", "rita"))
    assert changes == [("add_operator", "admin"), ("remove_operator", "admin"), ("add_operator", "admin")]


def test_no_token_is_kept_in_a_file_a_log_or_a_cookie(office):
    token = office.tokens["admin"]
    cookies = str(dict(office.logged_in(token).cookies))

    files = [path for path in office.rig.folder.rglob("*") if path.is_file()]

    assert any(path.name == "gateway.sqlite" for path in files)
    assert not [path for path in files if token.encode() in path.read_bytes()]
    assert token not in cookies + str(office.report("operator", "list"))


def test_a_name_that_is_taken_reserved_or_odd_is_refused(office):
    for name, cause in (("A.Viewer", "already an operator"), ("Admin", "the fleet's own"), ("=1+1", "must start")):
        assert cause in str(office.cli(office.admin, "operator", "add", name, "--role", "viewer").exception)


def test_a_name_that_a_caller_states_is_never_taken_as_checked(office):
    technician = office.caller("gateway", office.tokens["technician"])
    fleet = office.caller("gateway", office.rig.settings["gateway_token"])
    claim = {"key": "1", "act": "accept", "case": "77", "person": "boss", "said_to_be": "boss", "source": "desk_note"}

    assert technician.post("/api/v1/decisions", json=claim).status_code == 200
    assert technician.post("/api/v1/decisions", json=claim).status_code == 200
    assert fleet.post("/api/v1/decisions", json=claim).status_code == 403
    assert fleet.post("/api/v1/decisions/reported", json=claim | {"act": "approve"}).status_code == 400
    assert fleet.post("/api/v1/decisions/reported", json=claim | {"key": "2"}).status_code == 200

    records = office.report("audit", "log", "--case", "#77")
    assert [(each["person"], each["via"]) for each in records] == [("a.technician", "token"), ("boss", "desk_note")]


def test_with_no_token_a_shell_can_only_look_and_pause(office):
    assert office.cli(None, "status").exit_code == 0
    assert isinstance(office.cli(None, "requeue", "1").exception, NotAllowedError)


def test_while_the_gateway_is_down_people_can_look_and_pause_and_that_is_signed_later(office):
    token, removed = office.add("olga", "admin"), office.add("gone", "admin")
    office.cli(office.admin, "operator", "remove", "gone")
    office.rig.kill("gateway")
    try:
        browser, api = office.logged_in(token), office.caller("console", token)
        assert browser.get("/").status_code == 200
        assert "it does not answer" in browser.get("/audit").text
        assert browser.get("/audit.csv").status_code == 503
        assert api.post("/api/v1/pause?reason=incendio").json()["status"] == "partly"
        assert api.post("/api/v1/resume").status_code == 403
        assert office.caller("console").post("/login", data={"token": removed}).status_code == 503
        assert isinstance(office.cli(removed, "pause").exception, UnavailableError)
        assert story(office.report("audit", "log", "--account", "olga")) == [("add_operator", "admin")]
    finally:
        office.rig.up("gateway")

    assert api.post("/api/v1/resume").status_code == 200
    records = office.rig.until(lambda: office.report("audit", "log", "--person", "olga"))
    assert {(each["action"], each["via"]) for each in records} == {("pause", "unchecked"), ("resume", "token")}
    assert len(records) == 2
