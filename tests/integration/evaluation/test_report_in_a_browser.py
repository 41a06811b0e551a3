from playwright.sync_api import sync_playwright

from console.evaluation.report import render
from tests.unit.console.evaluation.results import findings, trial

HOSTILE = '<img src="http://127.0.0.1:9/x" onerror="document.title=1">{{ 7*7 }}'


def test_in_a_browser_case_text_stays_text_and_the_page_loads_nothing_and_fits_a_phone(need, tmp_path):
    trials = [trial(HOSTILE + "x" * 300, routed=2, actual=3, guess=2, chance=0.9, sources=(HOSTILE,))] * 3
    report = tmp_path / "report.html"
    report.write_text(render(findings(trials, group_names={2: HOSTILE}, runbooks=[HOSTILE]), "es"), encoding="utf-8")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need("chromium")).new_page()
        page.set_viewport_size({"width": 380, "height": 800})
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(report.as_uri())

        assert HOSTILE in page.inner_text("main")
        assert page.locator("img, script").count() == 0
        assert requested == [report.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
