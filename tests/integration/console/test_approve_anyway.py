"""An operator who has been shown a technician's notes can overrule them, in the console and through the API."""

import re

import httpx


def test_the_form_and_a_matching_seen_each_let_the_repair_run(world):
    rig, token = world.rig, world.rig.settings["operator_token"]
    by_form, by_api = world.awaiting_approval(), world.awaiting_approval()
    requests = {}
    for case in (by_form, by_api):
        world.desk.note(case, "Esperen: falta el respaldo.")
        requests[case.id] = rig.report("case", case.number)["approval"]["id"]

    with httpx.Client(base_url=rig.url("console"), trust_env=False, timeout=30, follow_redirects=True) as console:
        console.headers["Accept-Language"] = "en"
        home = console.post("/login", data={"token": token}).text
        csrf = re.search(r'name="csrf" value="([^"]+)"', home)[1]
        page = console.post("/decide", data={"csrf": csrf, "approval": requests[by_form.id], "verb": "approve"}).text
        form = page.partition('action="/decide"')[2]
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
        assert "Approve anyway" in form and world.site.repairs.total() == 0

        assert f"{by_form.number} is approved" in console.post("/decide", data=hidden | {"verb": "approve"}).text
        rig.until(lambda: by_form.state == "resolved")

        url, bearer = f"/api/v1/approvals/{requests[by_api.id]}/approve", {"Authorization": f"Bearer {token}"}
        refusal = console.post(url, headers=bearer)
        assert refusal.status_code == 409
        assert console.post(url, params={"seen": refusal.json()["seen"]}, headers=bearer).json()["status"] == "done"
        rig.until(lambda: by_api.state == "resolved")

    assert world.site.repairs.total() == 1
    assert ["overruling 1 note" in each["detail"] for each in rig.report("status")["actions"]] == [True, True]
