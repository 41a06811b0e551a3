import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(need):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=need("chromium")) as browser:
        yield browser


@pytest.fixture
def page(world, browser):
    complaints = []
    with browser.new_context(base_url=world.rig.url("console")) as context:
        page = context.new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.goto("/")
        page.get_by_label("Operator token").fill(world.rig.settings["operator_token"])
        page.get_by_role("button", name="Log in").click()
        expect(page.get_by_role("button", name="Log out")).to_be_visible()
        yield page
    assert not complaints


def test_an_operator_finds_a_case_and_requeues_it(world, page):
    case = world.handed_over("Teclado pegajoso", "Quiero otro teclado")
    expect(page.get_by_role("link", name=case.number)).to_be_visible()  # The status page refreshes itself.

    page.get_by_role("searchbox").fill("PEGAJOSO")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Cases that match")).to_be_visible()
    page.get_by_role("link", name=case.number).click()
    page.get_by_role("button", name="Re-queue").click()

    expect(page.get_by_role("status")).to_contain_text("is re-queued")
    expect(page.get_by_role("heading", name="Run 2")).to_be_visible()
    expect(page.locator(".timeline")).to_contain_text("re-queued by console")
    world.rig.until(lambda: len(case.escalations) == 2)


def test_an_operator_approves_a_repair_and_sees_its_proof(world, page):
    case = world.awaiting_approval()

    page.goto("/waiting")
    expect(page.locator("pre")).to_have_text("share_purge")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("is approved")
    world.rig.until(lambda: case.state == "resolved")
    page.goto(f"/cases/{case.number}")

    expect(page.locator(".proof").first.locator("b")).to_have_text(["Probe: faulty", "Fix: done", "Probe: healthy"])
    assert world.site.repairs.total() == 1


def test_no_page_is_wider_than_a_phone_and_logging_out_ends_the_session(world, page):
    case = world.handed_over("W" * 180)
    page.set_viewport_size({"width": 360, "height": 740})

    for path in ("/", "/cases", f"/cases/{case.number}", "/waiting", "/traits", "/actions"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path

    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Operator token")).to_be_visible()
    page.goto("/cases")
    expect(page.get_by_label("Operator token")).to_be_visible()
