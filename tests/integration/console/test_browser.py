"""The console as operators meet it, in Chromium and on one real fleet. Those that stop the fleet come last."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from practice.model import ScriptedModel, fail
from tests.integration.console.runs import await_end, holding

expect.set_options(timeout=30_000)
# The page's own timer still drives each refresh, only sooner.
HURRY = "const later = setTimeout; window.setTimeout = (call, ms) => later(call, Math.min(ms, 400));"
NOTE_FETCHES = "const ask = fetch; window.fetch = (...request) => (window.lastFetch = ask(...request));"
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


@pytest.fixture(scope="module")
def browser(need):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=need("chromium")) as browser:
        yield browser


@pytest.fixture
def page(world, browser):
    complaints = []

    def complain(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            complaints.append(message.text)

    with browser.new_context(base_url=world.rig.url("console"), locale="en") as context:
        context.add_init_script(HURRY + NOTE_FETCHES)
        context.on("weberror", lambda error: complaints.append(error.error))
        context.on("console", complain)
        page = context.new_page()
        page.goto("/")
        log_in(world, page)
        yield page
    assert not complaints


def log_in(world, page):
    page.locator("[name=token]").fill(world.rig.settings["operator_token"])
    page.keyboard.press("Enter")
    expect(page.locator("#tabs")).to_be_visible()
    page.wait_for_load_state()


def tab(page, path):
    other = page.context.new_page()
    other.goto(path)
    return other


def item(page, case):
    return page.locator("article.ask", has=page.locator("header", has_text=case.number))


def press(within, name):
    """By keyboard, since a list that moves under the pointer refuses a click."""
    within.get_by_role("button", name=name, exact=True).press("Enter")


def not_refreshing(page):
    """As a tab in the background, or one whose next refresh has yet to come."""
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    page.evaluate("Promise.allSettled([window.lastFetch]).then(() => null)")  # Or it could show what happens next.
    return page


def tab_paths(page):
    return page.locator("#tabs a").evaluate_all("links => links.map(link => link.pathname)")


def logged(world, case):
    return [each["verb"] for each in world.rig.report("case", case.number)["actions"]]


def test_a_case_is_found_by_its_text_and_two_tabs_requeue_it_once(world, page):
    case = world.handed_over("Teclado", "Quiero otro, que este es pegajoso")
    expect(page.get_by_role("link", name=case.number)).to_be_visible()  # The status page refreshes itself.

    page.get_by_role("searchbox").fill("PEGAJOSO")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("q=PEGAJOSO"))
    page.get_by_role("link", name=case.number).click()
    expect(page.locator("#text")).to_contain_text(case.description)
    other = tab(page, f"/cases/{case.number}")
    other.locator(".run summary").first.click()
    # A tab that shows the run in progress drops its button, and the one that comes back asks for a new run.
    other.route("**/cases/*", lambda refresh: refresh.abort())
    press(page, "Re-queue")
    expect(page.get_by_role("status")).to_contain_text("is re-queued")
    world.rig.until(lambda: len(case.escalations) == 2)
    await_end(world.rig, case)
    expect(page.get_by_role("heading", name="Run 2")).to_be_visible()
    expect(page.get_by_role("button", name="Re-queue")).to_be_visible()
    other.unroute("**/cases/*")

    expect(other.get_by_role("heading", name="Run 2")).to_be_visible()
    expect(other.locator(".run details[open]")).to_have_count(1)  # What was opened stays open.
    press(other, "Re-queue")
    expect(other.get_by_role("status")).to_contain_text("Already done")
    expect(other.locator(".timeline")).to_contain_text("re-queued by admin")
    assert (logged(world, case), len(case.diagnoses)) == (["requeue"], 2)


def test_a_double_click_on_requeue_makes_one_run(world, page):
    case = world.handed_over("Monitor", "Quisiera uno más grande")
    page.goto(f"/cases/{case.number}")

    page.get_by_role("button", name="Re-queue").dblclick()

    expect(page.get_by_role("heading", name="Run 2")).to_be_visible()
    world.rig.until(lambda: len(case.escalations) == 2)
    assert (logged(world, case), len(case.diagnoses)) == (["requeue"], 2)


def test_the_inbox_gains_a_question_and_loses_it_once_it_is_sent(world, page):
    page.goto("/waiting")
    case = world.desk.add("Impresora", "La impresora no imprime")

    expect(item(page, case)).to_contain_text("¿Cuál es el código")
    press(item(page, case), "Mark as sent")

    expect(page.locator("#others")).to_contain_text(case.number)
    expect(item(page, case)).to_have_count(0)


def offered(world, printer):
    """A technician's note is a doubt, so the fix is only offered."""
    world.site.printers.stop(printer)
    with world.desk.lock:
        case = world.desk.add("No imprime", f"La impresora {printer} no imprime")
        world.desk.note(case, "Le pedí que revise el papel.")
    return case


def test_offers_are_accepted_left_open_and_declined_from_the_inbox(world, page):
    page.goto("/waiting")
    printers = ["IMP-0111", "IMP-0112", "IMP-0113"]
    accepted, left_open, declined = (offered(world, printer) for printer in printers)
    expect(item(page, accepted)).to_contain_text(re.compile("revise el papel.*IMP-0111.*risk", re.DOTALL))

    press(item(page, left_open), "Run it and leave the case open")
    expect(page.get_by_role("status")).to_contain_text(left_open.number)
    press(item(page, declined), "Decline")
    expect(page.get_by_role("status")).to_contain_text(declined.number)
    expect(item(page, accepted)).to_be_visible()
    not_refreshing(page)
    world.desk.reply(accepted, "Gracias, quedo atenta.")
    press(item(page, accepted), "Run the fix")
    expect(page.locator(".said").last).to_have_text("Gracias, quedo atenta.")
    press(page, "Run it anyway")

    world.rig.until(lambda: accepted.state == "resolved" and world.site.repairs["impresion", "IMP-0112"])
    expect(page.locator("article.offer")).to_have_count(0)
    assert [world.site.repairs["impresion", printer] for printer in printers] == [1, 1, 0]
    assert left_open.state != "resolved"
    page.goto("/runbooks/impresora")
    expect(page.locator("#accepted strong")).to_have_text("2 of 3")


@pytest.mark.parametrize("deed", ["close", "take_over"])
def test_a_case_that_is_closed_or_taken_on_the_desk_leaves_the_inbox_and_the_focus_stays(world, page, deed):
    page.goto("/waiting")
    case = world.awaiting_approval()
    below = item(page, world.desk.add("Impresora", "La impresora no imprime")).get_by_role("button", name="Copy")
    expect(item(page, case)).to_be_visible()
    below.focus()

    getattr(world.desk, deed)(case)

    expect(item(page, case)).to_have_count(0)
    expect(below).to_be_focused()


def test_a_denial_keeps_its_typed_reason_and_is_logged_once(world, page):
    case = world.awaiting_approval()
    page.goto("/waiting")
    item(page, case).get_by_label("Reason").fill("Falta el respaldo")
    later = world.desk.add("Impresora", "No puedo imprimir")
    expect(item(page, later)).to_be_visible()  # The list has been refreshed around the typed text.

    other = not_refreshing(tab(page, "/waiting"))
    press(item(page, case), "Deny")
    expect(page.get_by_role("status")).to_contain_text("is denied")
    press(item(other, case), "Deny")
    expect(other.get_by_role("status")).to_contain_text("Already done")

    [action] = world.rig.report("case", case.number)["actions"]
    assert (action["verb"], action["detail"]) == ("deny", "share_purge; Falta el respaldo")


def test_a_gateway_that_dies_in_a_repair_is_named_and_that_repair_is_counted(world, page):
    site, rig = world.site, world.rig
    site.printers.stop("IMP-0300")
    site.repair_seconds = 20
    asking = world.awaiting_approval()
    page.goto("/waiting")
    waiting = int(page.locator(".badge").inner_text())
    world.desk.add("No imprime", "La impresora IMP-0300 no imprime")
    rig.until(lambda: site.repairs["impresion", "IMP-0300"])

    rig.kill("gateway")
    expect(page.locator("#troubles")).to_contain_text("The gateway is down")
    expect(item(page, asking)).to_contain_text("cannot be decided while the gateway is down")
    audit = tab(page, "/audit")
    expect(audit.locator("#main")).to_contain_text("does not answer")
    site.repair_seconds = 0
    rig.up("gateway")

    expect(audit.locator("table")).to_contain_text("IMP-0300")
    expect(page.locator("article.unresolved")).to_contain_text("IMP-0300")
    expect(page.locator("#incomplete, #troubles .banner")).to_have_count(0)
    expect(item(page, asking).get_by_role("button", name="Approve")).to_be_visible()
    assert int(page.locator(".badge").inner_text()) > waiting
    world.desk.close(asking)


def test_an_approval_is_not_lost_in_silence_after_a_logout_and_runs_once(world, page):
    case = world.awaiting_approval()
    page.goto("/waiting")
    expect(item(page, case)).to_contain_text(case.description)
    expect(item(page, case).locator(".calls")).to_contain_text(re.compile("share_purge.*High risk"))

    press(tab(page, "/"), "Log out")
    expect(page.get_by_role("alert")).to_contain_text("your login has ended", use_inner_text=True)
    press(item(page, case), "Approve")
    page.wait_for_url("**/decide")
    expect(page.get_by_role("heading")).to_have_text("Nothing was approved")
    page.get_by_role("link", name="Log in and go back").click()
    log_in(world, page)

    other = not_refreshing(tab(page, "/waiting"))
    press(item(page, case), "Approve")
    world.rig.until(lambda: case.state == "resolved")
    press(item(other, case), "Approve")
    expect(other.get_by_role("status")).to_contain_text("Already done")
    page.goto(f"/cases/{case.number}")
    expect(page.locator(".proof").first.locator("b")).to_have_text(["Probe: faulty", "Fix: done", "Probe: healthy"])
    assert (world.site.repairs["carpeta", ""], logged(world, case)) == (1, ["approve"])


def test_a_pause_asks_why_shows_on_every_page_and_keeps_the_first_reason(world, page):
    other = not_refreshing(tab(page, "/cases"))
    for window, reason in ((page, "Cambio de red"), (other, "Otra cosa")):
        window.locator("#pause summary").press("Enter")
        window.keyboard.type(reason)
        press(window, "Pause the fleet")
        expect(window.get_by_role("status")).to_be_visible()
    expect(other.get_by_role("status")).to_contain_text("Already done")

    for path in tab_paths(page):
        page.goto(path)
        expect(page.locator("#troubles")).to_contain_text("Paused by admin: Cambio de red.")
    queued = world.desk.add("Ratón", "Quisiera uno inalámbrico")
    watching = tab(page, f"/cases/{queued.number}")
    press(page, "Resume")
    expect(page.locator("#troubles")).not_to_contain_text("Paused")
    expect(watching.locator(".summary")).to_contain_text("Handed over")


def test_reopened_cases_leave_the_resolved_figure_and_cost_their_runbook_its_trust(world, page):
    printers = [f"IMP-02{n:02}" for n in range(10)]
    for printer in printers:
        world.site.printers.stop(printer)
    before = int(page.locator(".lead p").inner_text().split()[0])
    cases = [world.desk.add("No imprime", f"La impresora {printer} no imprime") for printer in printers]
    expect(page.locator(".lead p")).to_contain_text(f"{before + 10} of all")

    for case in cases[:4]:
        with world.desk.lock:
            world.desk.reopen(case)
            world.desk.take_over(case)

    expect(page.locator(".lead p")).to_contain_text(f"{before + 6} of all")
    expect(page.locator("#legend-resolved b")).to_have_text(str(before + 6))
    page.locator("#legend-reopened").click()
    expect(page.locator("tbody tr")).to_have_count(4)
    page.goto("/runbooks/impresora")
    expect(page.locator("#reopened strong")).to_have_text("4")
    press(page.locator("#distrusted"), "Trust it again")
    expect(page.locator(".heading").first).to_contain_text("Runs by itself")


def test_a_runbook_s_page_tries_a_text_and_holds_its_fix_once(world, page):
    page.goto("/runbooks/impresora")
    page.get_by_label("Write what a requester might").fill("La impresora IMP-0042 no imprime")
    press(page, "Try it")
    expect(page.locator("#try .banner")).to_contain_text("impresora printer='IMP-0042' fits")

    other = tab(page, "/runbooks/impresora")
    for each in (page, other):
        each.get_by_text("Set a hold").click()
        each.get_by_label("Until").fill("2h")
        each.locator("#holds").get_by_label("Reason").fill("Cambio de tóner")
    for each, answer in ((page, "holds the runbook impresora"), (other, "Already done")):
        press(each, "Hold")
        expect(each.locator("main > [role=status]")).to_contain_text(answer)
    expect(page.locator(".heading").first).to_contain_text("On hold")
    expect(other.locator("#holds .item")).to_have_count(1)

    not_refreshing(other)
    page.goto("/waiting")
    for each, answer in ((page, "is lifted"), (other, "Already done")):
        each.locator("#holds .item", has_text="Cambio de tóner").get_by_role("button").press("Enter")
        expect(each.locator("main > .good[role=status]")).to_contain_text(answer)
    expect(other.locator("#holds")).to_contain_text("No fix is held")


def test_a_broken_edit_is_told_in_spanish_and_a_good_one_shows_with_no_restart(world, page):
    runbook = world.rig.folder / "runbooks/intranet.toml"
    good = runbook.read_text("utf-8")
    page.goto("/language/es?back=/runbooks")

    runbook.write_text(f"color = 3\n{good}", "utf-8")
    expect(page.locator("#troubles")).to_contain_text("runbooks/intranet.toml: color: esa clave no existe")
    expect(page.locator("#runbook-intranet")).to_contain_text("Intranet caída")

    runbook.write_text(good.replace("Intranet caída", "Portal caído"), "utf-8")
    expect(page.locator("#runbook-intranet")).to_contain_text("Portal caído")
    expect(page.locator("#troubles")).not_to_contain_text("intranet.toml")


def test_on_a_phone_in_spanish_nothing_overflows_and_a_whole_row_is_a_link(world, page):
    case = world.handed_over("W" * 180)
    page.set_viewport_size({"width": 320, "height": 740})
    tabs = tab_paths(page)
    page.get_by_role("link", name="Español").click()
    expect(page.locator("html")).to_have_attribute("lang", "es")

    for path in (*tabs, f"/cases/{case.number}", "/runbooks/impresora"):
        page.goto(path)
        assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.lang]") == [320, "es"]

    page.goto("/cases")
    page.locator(f"#case-{case.id}").click(position={"x": 200, "y": 14})
    expect(page.get_by_role("heading", name="Lo que escribió el solicitante")).to_be_visible()


def test_axe_finds_no_wcag_violation_in_the_light_or_the_dark_theme(world, page):
    case = world.handed_over()
    tabs = tab_paths(page)
    themes = {"light": [*tabs, f"/cases/{case.number}", "/runbooks/impresora"], "dark": ["/", "/waiting", "/report"]}

    for theme, paths in themes.items():
        page.emulate_media(color_scheme=theme)
        for path in paths:
            page.goto(path)
            found = Axe().run(not_refreshing(page), options={"runOnly": WCAG_AA, "resultTypes": ["violations"]})
            assert not found.violations_count, f"{path}, {theme}: {found.generate_report()}"


def test_the_page_goes_on_refreshing_under_the_pointer_and_the_focus(world, page):
    page.locator(".figures a").first.hover()
    page.locator("#pause summary").focus()
    expect(page.locator("h1")).to_have_text("Working the desk", use_inner_text=True)

    world.rig.terminate("worker")

    expect(page.locator("h1")).to_have_text("Not taking cases", use_inner_text=True)
    expect(page.locator("#troubles")).to_contain_text("No worker is running")
    expect(page.locator("#pause summary")).to_be_focused()


def test_a_model_that_refuses_its_key_stops_the_fleet_with_the_cause_and_the_cure(world, page):
    world.rig.kill("worker")
    # A worker gives its cases back after seconds without a model, and one of them is to be seen in hand.
    with ScriptedModel(default=fail(401)) as model, holding(world.desk, "release"):
        cases = [world.desk.add("Consulta", f"Necesito ayuda con el informe {number}") for number in range(60)]
        world.rig.up("worker", worker_slots=4, **model.environment())

        expect(page.locator("#troubles")).to_contain_text(
            re.compile("model cannot be used.*401.*check ANTHROPIC_API_KEY", re.DOTALL)
        )
        expect(page.locator("h1")).to_have_text("Not taking cases", use_inner_text=True)
        in_spanish = tab(page, "/language/es")
        expect(in_spanish.locator("#troubles")).to_contain_text(re.compile("respondió HTTP 401.*revise ANTHROPIC"))
        in_spanish.goto("/language/en")
        in_spanish.goto("/cases?state=working")
        in_spanish.locator("tbody .number").first.press("Enter")
        expect(in_spanish.locator("#text")).to_contain_text("Necesito ayuda con el informe")
        printed = " ".join(world.rig.cli("status").stdout.split())
        world.rig.kill("worker")

    assert all(words in printed for words in ("Not taking cases", "401", "check ANTHROPIC_API_KEY"))
    page.goto(f"/cases?state=queued&q={cases[-1].number}")
    expect(page.locator("tbody tr", has_text=cases[-1].number)).to_contain_text("Queued")


def test_a_page_says_when_redis_or_the_console_is_down_and_recovers(world, page):
    world.rig.kill("worker")
    world.rig.kill("redis")
    expect(page.locator("#troubles")).to_contain_text("Redis is down")
    expect(page.locator("h1")).to_have_text("These figures are out of date", use_inner_text=True)
    opened_meanwhile = tab(page, "/cases")
    expect(opened_meanwhile.locator("#troubles")).to_contain_text("Redis is down")

    world.rig.up("redis")
    expect(page.locator("h1")).to_have_text("Not taking cases", use_inner_text=True)
    expect(opened_meanwhile.locator("h1")).to_have_text("Cases")

    world.rig.kill("console")
    expect(page.locator("#stale")).to_be_visible()
    expect(page.locator(".light")).to_be_hidden()
