import re
import signal
from pathlib import Path
from urllib.parse import urljoin

import httpx
from dotenv import dotenv_values
from selectolax.lexbor import LexborHTMLParser

from practice.mail import links
from practice.server import serve
from shared.toml_file import read_toml
from tests.integration.local.processes import all_gone, cli, running
from tests.waiting import until


def get(url, **options):
    return httpx.get(url, trust_env=False, timeout=30, **options)


def page(url):
    return LexborHTMLParser(get(url).text)


def test_demo_once_is_right_with_no_redis_installed_and_touches_no_real_desk_or_model(tmp_path):
    with serve() as real:
        theirs = {
            "KLEEFLEET_DESK_URL": real.url,
            "KLEEFLEET_SHADOW": "true",
            "KLEEFLEET_REDIS_URL": "redis://127.0.0.1:1/0",
            "ANTHROPIC_API_KEY": "not-a-key",
            "ANTHROPIC_BASE_URL": real.url,
            "KLEEFLEET_CONSOLE_LISTEN": real.url.removeprefix("http://").rstrip("/"),
            "KLEEFLEET_CONSOLE_URL": real.url,
            "KLEEFLEET_DIRECTORY_URL": real.url.replace("http", "ldap"),
            "KLEEFLEET_MAIL_URL": real.url.replace("http", "smtp"),
        }
        done = cli(tmp_path, "demo", "--once", PATH="", **theirs)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "the intranet's outage took 1." in done.stdout
    assert "ximena.ordonez exists" in done.stdout
    assert real.ledger == []
    assert list(tmp_path.iterdir()) == []


def test_the_demo_of_incidents_is_right(tmp_path):
    done = cli(tmp_path, "demo", "--once", "--incidents")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "33 cases" in done.stdout and "Inbox" not in done.stdout


def test_the_demo_waits_for_its_user_to_approve_and_ctrl_c_leaves_nothing(need, tmp_path):
    need("redis-server")
    with running(tmp_path, "demo") as demo:
        demo.says("Ctrl-C stops everything")
        shown = dict(re.findall(r"^  (\w+) +(\S+)", demo.output, re.MULTILINE))
        number = re.search(r"kleefleet approve (\S+)", demo.output)[1]
        assert get(shown["Flower"], auth=("operator", shown["Token"])).status_code == 200
        assert get(shown["Console"], follow_redirects=True).status_code == 200

        approved = cli(tmp_path, "approve", number)
        assert approved.returncode == 0, approved.stderr
        demo.until(lambda: re.search(f"{number} .* resolved", demo.output))

        listing = page(shown["Inbox"])
        (row,) = [each for each in listing.css("li a") if "2026-000239" in each.text()]
        link = page(urljoin(shown["Inbox"], row.attributes["href"])).css_first("pre a").attributes["href"]
        assert "lucia.paredes in" not in demo.output
        assert links.decide(link, approve=True)
        demo.says("lucia.paredes in Tesoreria-Escritura")
        children = demo.children()
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(60) == 0

    until(lambda: all_gone(children))
    assert not Path(shown["Project"]).exists() and list(tmp_path.iterdir()) == []


def test_the_demo_uses_no_model_unless_asked_and_says_when_it_has_no_key(tmp_path):
    done = cli(tmp_path, "demo", "--model")
    assert done.returncode == 2 and "ANTHROPIC_API_KEY" in done.stderr


def test_the_sample_project_is_never_written_over_somebodys_files(tmp_path):
    (tmp_path / "kleefleet.toml").write_text("shadow = true\n")
    for command in (("demo", "--folder", "."), ("practice", "--listen", "127.0.0.1:0", "--project", ".")):
        assert "is not empty" in cli(tmp_path, *command).stderr
    assert (tmp_path / "kleefleet.toml").read_text() == "shadow = true\n"


def test_practice_serves_the_desk_and_services_that_its_project_names(tmp_path):
    with running(tmp_path, "practice", "--listen", "127.0.0.1:0", "--project", "p") as practice:
        practice.says("KLEEFLEET_DESK_TOKEN")
        env = dotenv_values(tmp_path / "p/.env")
        probe = read_toml(tmp_path / "p/tools/intranet_status.clad.toml")["http"]["url"]
        pending = env["KLEEFLEET_DESK_URL"] + "?c=agentapi&a=cases&status=pending"
        assert get(pending, headers={"Authorization": f"Bearer {env['KLEEFLEET_DESK_TOKEN']}"}).json()["data"]["cases"]
        assert get(probe).text.startswith("caída")
        practice.process.terminate()
        assert practice.process.wait(60) == 0
