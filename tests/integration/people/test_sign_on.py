import json
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright


def begin(office, back="/audit"):
    browser = office.caller("console")
    return browser, browser.get("/login/start", params={"back": back}).headers["location"]


def sign_on(office, subject, **claims):
    browser, at_provider = begin(office)
    return browser, browser.get(office.provider.consent(at_provider, subject, **claims))


def id_token(office, subject, client="console", **claims):
    """A token straight from the provider, as the console gets it."""
    provider, verifier = office.provider, "v" * 43
    given = {"client_id": client, "redirect_uri": provider.return_url}
    asked = given | {"response_type": "code", "scope": "openid email", "code_challenge": verifier}
    back = provider.consent(f"/authorize/?{urlencode(asked)}", subject, **claims)
    form = given | {"grant_type": "authorization_code", "code": parse_qs(urlsplit(back).query)["code"][0]}
    tokens = provider.http.post("/token/", data=form | {"code_verifier": verifier}, auth=(client, f"{client}-secret"))
    return tokens.json()["id_token"]


def test_a_person_signs_on_with_their_highest_role_and_decides_under_their_name(office):
    browser, back = sign_on(office, "u1", email="marta@example.org", groups=["Mesa, viewer", "Mesa, approver"])
    assert back.headers["location"] == "/audit"

    for path in ("/pause", "/resume"):
        assert browser.post(path, data={"csrf": office.csrf(browser), "reason": "cambio"}).status_code == 303

    records = office.report("audit", "log", "--person", "marta")
    assert [(each["action"], each["role"], each["via"]) for each in records] == [
        (action, "approver", "sign_on") for action in ("sign_on", "pause", "resume")
    ]


def test_a_browser_signs_on_comes_back_to_its_page_and_is_offered_only_what_its_role_allows(office, need):
    claims = {"email": "ines@example.org", "groups": ["Mesa, viewer"]}
    at_the_keyboard = {"Person": "u8", "Claims": json.dumps(claims)}

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=need("chromium")) as browser:
        page = browser.new_page(locale="es", extra_http_headers=at_the_keyboard)
        page.goto(office.rig.url("console") + "/audit")
        page.get_by_role("link", name="cuenta de su organización").click()

        expect(page.locator("#who")).to_have_text("ines@example.org · consulta", timeout=30_000)
        assert urlsplit(page.url).path == "/audit"
        assert page.locator("#controls button").count() == 0


def test_the_provider_is_sent_a_challenge_and_never_the_secret(office):
    _, at_provider = begin(office)

    assert parse_qs(urlsplit(at_provider).query)["code_challenge_method"] == ["S256"]
    assert "console-secret" not in at_provider


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"email": "eva@example.org", "groups": ["Ventas"]}, "in no group that has a role"),
        ({"email": "eva@example.org"}, "oidc.groups_claim"),
        ({"email": "eva@example.org", "email_verified": False, "groups": ["Mesa, admin"]}, "has not verified"),
        ({"email": "admin", "groups": ["Mesa, admin"]}, "no usable name"),
    ],
)
def test_somebody_with_no_role_or_no_name_is_told_why_and_not_let_in(office, claims, cause):
    browser, back = sign_on(office, "u2", **claims)

    assert (back.status_code, cause in back.text) == (403, True)
    assert browser.get("/audit").status_code == 303


def test_a_sign_on_cannot_be_finished_in_another_browser(office):
    _, at_provider = begin(office)
    other, _ = begin(office)

    back = other.get(office.provider.consent(at_provider, "u3", email="ivo@example.org", groups=["Mesa, admin"]))

    assert back.status_code == 401
    assert other.get("/audit").status_code == 303


def test_logging_out_or_being_removed_ends_every_copy_of_a_session(office):
    claims = {"email": "noa@example.org", "groups": "Mesa, viewer"}
    (first, _), (second, _) = sign_on(office, "u4", **claims), sign_on(office, "u4", **claims)
    copy = office.caller("console")
    copy.cookies.update(first.cookies)

    first.post("/logout", data={"csrf": office.csrf(first)})
    assert [each.get("/audit").status_code for each in (copy, second)] == [303, 200]

    assert office.cli(office.admin, "operator", "remove", "noa@example.org").exit_code == 0
    assert second.get("/audit").status_code == 303


def test_the_gateway_checks_the_providers_token_itself_and_takes_it_once(office):
    claims = {"email": "leo@example.org", "groups": ["Mesa, viewer"]}
    good, admins = id_token(office, "u5", **claims), id_token(office, "u6", **claims | {"groups": ["Mesa, admin"]})
    spliced = f"{admins.rpartition('.')[0]}.{good.rpartition('.')[2]}"
    another_clients = id_token(office, "u7", "another", **claims)
    gateway = office.caller("gateway", office.admin)

    answers = [
        gateway.post("/api/v1/sessions", json={"id_token": each})
        for each in (spliced, another_clients, "x", good, good)
    ]

    assert [each.status_code for each in answers] == [409, 409, 409, 200, 409]
    me = office.caller("gateway", answers[3].json()["token"]).get("/api/v1/me").json()
    assert me == {"name": "leo@example.org", "role": "viewer", "proof": "sign_on"}
