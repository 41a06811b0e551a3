"""The approvers' pages, served by a real console and gateway, over HTTP and in a browser."""

import socket
import threading
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.testclient import TestClient

from console.web.links.app import LinkPages
from console.web.links.limit import REQUESTS_A_MINUTE
from shared.runtime.listener import free_port
from shared.settings import Settings
from tests.integration.consent.bench import MARTA, OLGA, PEDRO, SUMMARY, Bench, anyone
from tests.integration.consent.mail_server import MailServer, link_in
from tests.integration.consent.processes import gateway_and_console
from tests.waiting import until

PASSWORD = "Tq7-vN4&<kR2-xW9"
MARKUP = '<img src=x onerror="alert(1)"> <b id="secret">x</b> https://other.example/ ' + "W" * 300
ASKED = {
    "opened": (OLGA, {}),
    "approved": (OLGA, {}),
    "denied": (MARTA, {}),
    "restarted": (OLGA, {}),
    "woken": (OLGA, {}),
    "markup": (PEDRO, {"subject": MARKUP, "text": MARKUP, "requester": MARKUP}),
}
# The console closes an idle connection after five seconds, just when httpx may use it for the last time.
http = httpx.Client(trust_env=False, verify=False, timeout=60, headers={"Connection": "close"})


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Each test has a link of its own, named as in ASKED. The console's Redis is down throughout."""
    folder, smtp = tmp_path_factory.mktemp("pages"), MailServer().start()
    gateway, console = gateway_and_console(folder, smtp, f"redis://127.0.0.1:{free_port()}/0")
    bench, links = Bench(folder / "state", smtp), {}
    bench.console["url"] = console.url
    bench.start()
    for number, (name, (who, changed)) in enumerate(ASKED.items()):
        bench.ask(anyone(who), summary=SUMMARY.model_copy(update={"case": f"2026-00030{number}", **changed}))
        links[name] = link_in(smtp.mails[-1])
    bench.keep(PASSWORD)
    bench.offer()
    links["secret"] = link_in(smtp.mails[-1])
    bench.db.close()
    try:
        yield SimpleNamespace(gateway=gateway.start(), console=console.start(), links=links)
    finally:
        for stop in (gateway.kill, console.kill, smtp.stop):
            stop()
    logs = gateway.log.read_text() + console.log.read_text()
    assert [each for each in (PASSWORD, *(link[-20:] for link in links.values())) if each in logs] == []


@pytest.fixture(scope="module")
def browser(need):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=need("chromium")) as browser:
        yield browser


@pytest.fixture
def phone(browser):
    def open_page(link, **options):
        page = browser.new_context(viewport={"width": 360, "height": 740}, locale="es-CR", **options).new_page()
        page.goto(link)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()


def pages_of(gateway_url, woken=None):
    settings = Settings(gateway={"url": gateway_url})
    return TestClient(LinkPages(settings, [].append if woken is None else woken.append), client=("10.0.0.9", 1))


def path_of(link):
    return httpx.URL(link).path


def test_an_approver_reads_and_approves_on_a_phone_with_no_script(site, phone):
    page = phone(site.links["approved"], java_script_enabled=False)
    for words in ("Dar acceso a Ana Ruiz", "FS-Compras-RW", "31 de enero de 2031", "Carpeta de compras", "cierre"):
        expect(page.get_by_role("main")).to_contain_text(words)

    page.get_by_role("button", name="Aprobar").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Aprobó la solicitud")
    page.goto(site.links["approved"])
    expect(page.get_by_role("heading", level=1)).to_have_text("Usted ya decidió")


def test_an_approver_denies_with_a_reason_by_keyboard_in_the_directorys_language(site, phone):
    page = phone(site.links["denied"])
    page.get_by_label("Reason (optional)").fill("Not in Purchasing")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)

    expect(page.get_by_role("heading", level=1)).to_have_text("You denied the request")
    assert sent.value.post_data_json == {"reason": "Not in Purchasing", "decision": "deny"}
    assert not sent.value.all_headers().get("referer")


def test_a_cases_markup_stays_text_and_fits_a_phone(site, phone):
    page = phone(site.links["markup"])
    expect(page.locator("blockquote")).to_contain_text(MARKUP)
    assert page.locator("img, a, #secret").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.querySelector('button')).minHeight") == "48px"


def test_a_password_is_shown_once_even_after_a_double_click(site, phone):
    page = phone(site.links["secret"])
    assert page.locator("#secret").count() == 0

    page.evaluate(
        "const button = document.querySelector('button'); button.click(); setTimeout(() => button.click(), 5)"
    )
    expect(page.locator("#secret")).to_have_text(PASSWORD)
    again = http.post(site.links["secret"])
    assert (again.status_code, 'id="secret"' in again.text) == (410, False)


@pytest.mark.parametrize(
    ("method", "ending", "body", "status"),
    [
        ("GET", "?decision=approve", "", 200),
        ("HEAD", "", "", 200),
        ("POST", "", "", 400),
        ("POST", "?decision=approve", "reason=x", 400),
        ("POST", "", "decision=yes", 400),
        ("POST", "", "decision=deny&decision=approve", 400),
        ("POST", "", "decision=approve&reason=" + "x" * 20_000, 400),
        ("POST", "0", "decision=approve", 404),
    ],
    ids=range(8),
)
def test_only_a_clear_post_decides(site, method, ending, body, status):
    reply = http.request(method, site.links["opened"] + ending, content=body)
    assert reply.status_code == status
    assert (reply.headers["Referrer-Policy"], reply.headers["Cache-Control"]) == ("no-referrer", "no-store")
    assert 'value="approve"' in http.get(site.links["opened"]).text


def test_a_console_for_links_alone_serves_nothing_else(site):
    paths = ("/", "/login", "/api/v1/status", "/static/console.css", "/link/" + "0" * 48, "/link/..%2Fstate")
    assert {http.get(site.console.url + path).status_code for path in paths} == {404}


def test_a_form_outlives_both_processes_and_says_when_nothing_was_decided(site):
    link = site.links["restarted"]
    assert http.get(link).status_code == 200
    site.gateway.kill()
    down = http.post(link, data={"decision": "approve"}, headers={"Accept-Language": "en"})
    assert (down.status_code, "Nothing was decided" in down.text) == (503, True)

    site.gateway.start()
    site.console.start()
    assert "Aprobó la solicitud" in httpx.post(link, data={"decision": "approve"}, trust_env=False, timeout=60).text
    until(lambda: "wake_failed" in site.console.log.read_text())


def test_a_link_that_reaches_the_gateway_at_a_wrong_path_is_not_logged(site):
    token = site.links["opened"].rpartition("/")[2]
    for path in (f"/link/{token}", f"/api/v1/links/{token}/x", f"/other/{token}"):
        assert http.post(site.gateway.url + path).status_code >= 400
    until(lambda: "/other/" in site.gateway.log.read_text())
    assert token[-20:] not in site.gateway.log.read_text()


def test_the_last_decision_wakes_the_case_once(site):
    woken = []
    pages, path = pages_of(site.gateway.url, woken), path_of(site.links["woken"])
    pages.get(path)
    assert woken == []
    for _ in range(2):
        pages.post(path, data={"decision": "deny"})
    assert woken == ["2026-000304"]


def test_a_lost_answer_is_not_said_to_have_decided_nothing():
    with socket.create_server(("127.0.0.1", 0)) as server:
        hang_up = threading.Thread(target=lambda: server.accept()[0].close())
        hang_up.start()
        pages = pages_of(f"http://127.0.0.1:{server.getsockname()[1]}")
        reply = pages.post("/link/" + "0" * 48, data={"decision": "approve"}, headers={"Accept-Language": "en"})
        hang_up.join()
    assert ("could not be confirmed" in reply.text, "Nothing was decided" in reply.text) == (True, False)


def test_one_client_behind_a_proxy_cannot_crowd_out_another():
    pages = pages_of(f"http://127.0.0.1:{free_port()}")

    def status(forwarded):
        return pages.get("/link/x", headers={"X-Forwarded-For": forwarded}).status_code

    assert {status(f"claim-{number}, 192.0.2.1") for number in range(REQUESTS_A_MINUTE)} == {404}
    assert (status("192.0.2.1"), status("192.0.2.2")) == (429, 404)
