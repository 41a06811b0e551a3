"""The monthly report of a real fleet, which is here since it shares that fleet with these tests."""

import json

from playwright.sync_api import sync_playwright
from redis import Redis

from shared.store import keys


def is_settled(office):
    """Every case is ended or handed over, and its run is over."""
    is_worked = all(case.state in ("resolved", "closed") or case.escalations for case in office.desk.cases.values())
    with Redis.from_url(office.rig.redis_url) as redis:
        return is_worked and not redis.zcard(keys.DUE)


def test_the_command_and_the_console_agree_with_the_desk_and_the_gateway_on_one_printed_page(office, need, tmp_path):
    desk, admin = office.desk, office.caller("gateway", office.admin)
    office.site.printers.stop("IMP-0412")
    desk.add("No imprime", "La impresora IMP-0412 no imprime.")
    _, approval = office.awaiting_approval()
    admin.post(f"/api/v1/approvals/{approval}/deny")
    for _ in range(3):
        desk.add("<b>Silla</b> rota <script>", "Necesito una silla nueva")
    desk.close(desk.add("Ratón", "No va", assignee="Marta Quintero", state="working"))
    office.rig.until(lambda: is_settled(office))

    def caught_up():
        """On a busy machine the command may stop waiting for the desk, and then it says so."""
        done = office.cli(office.tokens["viewer"], "report", "--json", "-o", str(tmp_path / "report.html"))
        return "may be missing" not in done.stderr and json.loads(done.stdout)

    found = office.rig.until(caught_up)

    ended = [case for case in desk.cases.values() if case.state in ("resolved", "closed")]
    assert (found["closed"], found["resolved"]["alone"]) == (len(ended), sum(bool(case.solutions) for case in ended))
    assert 0 < found["share"] < 1
    decided = [each for each in admin.get("/api/v1/approvals").json() if each["decided"]]
    assert found["approvals"]["outcomes"]["denied"] == sum(each["status"] == "denied" for each in decided) > 0
    assert found["approvals"]["waits"]["count"] == len(decided)
    assert office.caller("console", office.tokens["viewer"]).get("/api/v1/report").json()["share"] == found["share"]
    viewer = office.logged_in(office.tokens["viewer"])
    assert f"{100 * found['share']:.1f}%" in viewer.get("/report").text
    assert viewer.get("/report?month=soon").status_code == 400
    assert "no records" in viewer.get("/report?month=2020-01").text
    long_ago = office.cli(office.admin, "report", "--month", "2020-01", "-o", str(tmp_path / "old.html")).stdout
    assert "no records" in long_ago and "Hours saved" not in long_ago
    assert "Informe mensual" in viewer.get("/report.html").text

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=need("chromium")) as browser:
        page, loaded = browser.new_page(), []
        page.on("request", lambda request: loaded.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.inner_text("h1").startswith("Informe mensual")
        assert page.locator("script").count() == 0 and "rota" in page.inner_text(".topics")
        assert (len(loaded), page.pdf(format="A4").count(b"/Type /Page\n")) == (1, 1)
