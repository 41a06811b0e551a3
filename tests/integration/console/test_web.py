import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

IN_ENGLISH = {"Accept-Language": "en"}
PAGES = [
    "/",
    "/?period=week",
    "/?period=month",
    "/cases",
    "/cases?q=silla",
    "/waiting",
    "/runbooks",
    "/runbooks/impresora",
    "/traits",
    "/actions",
]


@pytest.fixture
def visitor(world):
    with httpx.Client(base_url=world.rig.url("console"), headers=IN_ENGLISH, trust_env=False, timeout=30) as client:
        yield client


@pytest.fixture
def operator(world, visitor):
    visitor.post("/login", data={"token": world.rig.settings["operator_token"]})
    return visitor


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def csrf(client):
    return re.search(r'name="csrf" value="([^"]+)"', client.get("/actions").text)[1]


def test_no_page_or_form_works_without_a_login(world, visitor):
    visitor.cookies.set("kleefleet_session", "made.up.cookie")
    answers = [*map(visitor.get, [*PAGES, "/cases/101"])]

    assert {(each.status_code, each.headers["location"].partition("?")[0]) for each in answers} == {(303, "/login")}
    assert [visitor.post(path).status_code for path in ("/pause", "/traits/clear")] == [403, 403]
    assert visitor.post("/login", data={"token": world.rig.settings["gateway_token"]}).status_code == 401


@pytest.mark.parametrize("back", ["//example.org", "https://example.org", "/\\example.org", "/a\r\nb: c"])
def test_a_login_leads_only_to_the_console_itself(world, visitor, back):
    answer = visitor.post("/login", data={"token": world.rig.settings["operator_token"], "back": back})

    assert answer.headers["location"] == "/"
    assert "HttpOnly" in answer.headers["set-cookie"] and "SameSite=lax" in answer.headers["set-cookie"]


def test_every_page_renders_and_names_no_outside_asset(world, operator):
    case = world.handed_over()

    for answer in map(operator.get, [*PAGES, f"/cases/{case.number}"]):
        assert answer.status_code == 200
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        assert all(re.match("/[^/]|/$|#", link) for link in re.findall(r'(?:href|src|action)="([^"]*)"', answer.text))


def test_a_form_needs_this_session_s_csrf_token_and_this_origin(world, operator):
    refused = [
        operator.post("/pause"),
        operator.post("/pause", data={"csrf": "ñ"}),
        operator.post("/pause", data={"csrf": csrf(operator)}, headers={"Sec-Fetch-Site": "same-site"}),
    ]
    assert [each.status_code for each in refused] == [403] * 3 and not world.rig.report("status")["halts"]

    assert "Paused by admin" in operator.post("/pause", data={"csrf": csrf(operator)}, follow_redirects=True).text
    assert "is lifted" in operator.post("/resume", data={"csrf": csrf(operator)}, follow_redirects=True).text


def test_case_text_and_search_words_stay_text(world, operator):
    case = world.handed_over('Silla &lt;script&gt;alert(1)&lt;/script&gt; " onload="x {{ 7*7 }}')
    world.rig.until(lambda: case.number in operator.get("/cases?q=alert").text)

    for path in ("/", "/cases", f"/cases/{case.number}", "/cases?q=<script>alert(1)"):
        page = operator.get(path).text
        assert "alert(1)" in page and "<script>" not in page and '" onload' not in page


def test_bad_requests_get_a_page_that_says_why(operator):
    answers = [
        operator.get("/cases/99999"),
        operator.get("/cases?page=0"),
        operator.get("/nothing"),
        operator.post("/login", data={"token": "x" * 20_000}),
    ]

    assert [each.status_code for each in answers] == [404, 400, 404, 413]
    assert "no case 99999" in answers[0].text


def test_an_unsent_question_is_listed_ready_to_copy(world, operator):
    case = world.desk.add("Impresora", "La impresora no imprime")

    page = world.rig.until(lambda: case.number in (text := operator.get("/waiting").text) and text)

    assert "<blockquote>¿Cuál es el código" in page


def test_a_case_that_the_fleet_never_met_shows_its_text_and_no_refresh_asks_the_desk(world, operator):
    case = world.desk.add_closed("Monitor", "El monitor parpadea", group=1)

    page = operator.get(f"/cases/{case.number}").text
    asked = len(world.desk.calls(case=case))
    refreshes = [operator.get(f"/cases/{name}", headers={"Kleefleet-Refresh": "1"}) for name in (case.id, 987654)]

    assert "El monitor parpadea" in page and "Re-queue" not in page
    assert [each.status_code for each in refreshes] == [200, 200]  # Only the desk could say that one is missing.
    assert len(world.desk.calls(case=case)) == asked


def test_requeues_that_arrive_together_make_one_run(world, operator):
    case, token = world.handed_over(), csrf(operator)
    shown_at = world.rig.until(lambda: re.search(r'"shown_at" value="([\d.]+)', operator.get(f"/cases/{case.id}").text))
    form = {"csrf": token, "case": case.number, "shown_at": shown_at[1]}

    with ThreadPoolExecutor() as clicks:
        assert set(clicks.map(lambda _: operator.post("/requeue", data=form).status_code, range(4))) == {303}

    world.rig.until(lambda: len(case.escalations) == 2)
    assert [each["verb"] for each in world.rig.report("case", case.number)["actions"]] == ["requeue"]


def test_the_api_takes_no_cookie_and_the_wake_token_only_wakes(world, operator):
    case = world.handed_over()
    path = f"/api/v1/cases/{case.number}"
    reads = len(world.desk.calls("case", case))

    assert operator.get("/api/v1/status").status_code == operator.post(f"{path}/wake").status_code == 401
    assert operator.post(f"{path}/requeue", headers=bearer("only-wakes")).status_code == 401
    assert operator.get(path, headers=bearer("only-wakes")).status_code == 401
    assert operator.post(f"{path}/wake", headers=bearer("only-wakes")).json()["status"] == "done"
    assert operator.post("/api/v1/cases/99999/wake", headers=bearer("only-wakes")).status_code == 404
    world.rig.until(lambda: len(world.desk.calls("case", case)) > reads)
    assert len(case.escalations) == 1


def test_a_script_can_read_a_request_and_approve_exactly_that(world, visitor):
    case = world.awaiting_approval()
    visitor.headers.update(bearer(world.rig.settings["operator_token"]))

    approval = visitor.get(f"/api/v1/cases/{case.id}").json()["approval"]

    assert approval["steps"] == [["share_purge", {}]]
    assert visitor.post("/api/v1/approvals/another/approve").status_code == 404
    assert visitor.post(f"/api/v1/approvals/{approval['id']}/approve").status_code == 200
    world.rig.until(lambda: case.state == "resolved")
    assert visitor.post(f"/api/v1/approvals/{approval['id']}/deny").status_code == 409
    assert visitor.post(f"/api/v1/cases/{case.id}/requeue").status_code == 409
    assert visitor.get("/api/v1/status").json()["actions"][0]["verb"] == "approve"


def test_the_console_serves_its_probes_and_metrics(world, visitor):
    visitor.get("/login")
    base = f"http://127.0.0.1:{world.rig.metrics_ports['console']}"

    assert visitor.get(f"{base}/readyz").status_code == 200
    assert 'kleefleet_console_requests_total{code="200"}' in visitor.get(f"{base}/metrics").text


def test_guessing_is_cut_short_and_the_right_token_goes_on(world, operator):
    # Two minutes' worth, since the count may start anew in between.
    codes = [operator.post("/login", data={"token": f"guess-{n}"}).status_code for n in range(22)]

    assert 429 in codes and set(codes) <= {401, 429}
    assert operator.get("/").status_code == 200
    bearer = {"Authorization": f"Bearer {world.rig.env()['KLEEFLEET_OPERATOR_TOKEN']}"}
    assert [operator.get("/api/v1/status", headers=bearer).status_code for _ in range(3)] == [200] * 3


def test_outages_are_explained_and_sigterm_is_a_clean_exit(world):
    rig = world.rig.up("console")
    with httpx.Client(base_url=rig.url("console"), headers=IN_ENGLISH, trust_env=False, timeout=30) as client:
        client.post("/login", data={"token": rig.settings["operator_token"]})
        rig.kill("gateway")
        assert "cannot be shown" in client.get("/waiting").text and "The gateway is down" in client.get("/").text
        rig.kill("redis")
        answer = client.get("/")

    assert answer.status_code == 503 and "Redis" in answer.text
    assert rig.terminate("console") == [0]
