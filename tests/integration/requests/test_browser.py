"""A joiner, from the case to the first login, as the approver and the manager see it on a phone."""

import pytest
from playwright.sync_api import expect, sync_playwright

from practice.mail.inbox import WebInbox
from practice.requests.outcomes import ending, written
from tests.integration.requests import directories
from tests.integration.requests.world import new_name, running_world, story

# Setting up a domain and a fleet has deadlines of its own.
pytestmark = pytest.mark.timeout(180, func_only=True)
PHONE = {"width": 375, "height": 700}


@pytest.fixture
def world(company_in_samba, tmp_path):
    with running_world(tmp_path, company_in_samba) as world:
        yield world


@pytest.fixture
def phone(need):
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=need("chromium")) as browser,
        browser.new_context(viewport=PHONE, locale="es") as context,
    ):
        yield context


def without_refresh(route):
    """The inbox reloads itself every few seconds, and a click at that moment is lost."""
    page = route.fetch()
    route.fulfill(response=page, body=page.text().replace('http-equiv="refresh"', ""))


def open_link(phone, inbox, recipient):
    page = phone.new_page()
    page.route(inbox.url.rstrip("/") + "/", without_refresh)
    page.goto(inbox.url)
    page.get_by_role("link", name=recipient).click()
    with phone.expect_page() as opened:
        page.locator("pre a").click()
    opened.value.wait_for_load_state()
    for each in (page, opened.value):
        assert each.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    return opened.value


def test_a_joiner_is_approved_and_their_password_is_shown_once(world, phone):
    name, account = new_name()
    given, surname = name.split()
    form = f"Nombre: {given}\nApellido: {surname}\nJefe: jorge.medina"
    ((_, case),) = world.file(story("jorge.medina", "Alta de usuario", form))

    with WebInbox(world.mail, world.rig.url("console")) as inbox:
        world.rig.until(lambda: world.mail.letters)
        approval = open_link(phone, inbox, "marina.cruz@")
        expect(approval.locator("body")).to_contain_text(name)
        assert world.writes == []
        approval.get_by_role("button", name="Aprobar").click()

        world.rig.until(lambda: len(world.mail.letters) == 2)
        secret = open_link(phone, inbox, "jorge.medina@")
        secret.get_by_role("button", name="Mostrar").click()
        password = secret.locator("#secret").inner_text()
        again = open_link(phone, inbox, "jorge.medina@")
        expect(again.get_by_role("heading", name="ya se mostró")).to_be_visible()

    world.rig.until(lambda: ending(case) == "resolved")
    assert directories.opens(world.server, account, password)
    assert "marina.cruz" in written(case) and password not in written(case)
