"""The CUPS pack against a real cupsd."""

import subprocess

import pytest

from shared.runtime.listener import free_port
from tests.integration.tools.packs import fill_in, repair
from tests.waiting import until

SERVER = """Listen {address}
Browsing Off
<Policy default>
  <Limit All>
    Order deny,allow
  </Limit>
</Policy>
"""
FOLDERS = ("ServerRoot", "StateDir", "CacheDir", "RequestRoot", "TempDir")


@pytest.fixture
def cups(need, tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("cups"), f"127.0.0.1:{free_port()}"
    places = [f"{name} {folder / name}" for name in (*FOLDERS, "AccessLog", "ErrorLog", "PageLog", "Printcap")]
    for name in FOLDERS:
        (folder / name).mkdir()
    (folder / "cups-files.conf").write_text("\n".join([*places, "FileDevice Yes\n"]))
    (folder / "cupsd.conf").write_text(SERVER.format(address=address))

    def ask(program, *words):
        return subprocess.run([need(program), "-h", address, *words], capture_output=True, text=True).stdout

    argv = [need("cupsd"), "-f", "-c", folder / "cupsd.conf", "-s", folder / "cups-files.conf"]
    with subprocess.Popen(argv) as server:
        try:
            until(lambda: "is running" in ask("lpstat", "-r"))
            yield address, ask
        finally:
            server.kill()


def test_a_stopped_queue_is_started_and_a_working_or_unknown_one_is_left_alone(rig, cups):
    address, ask = cups
    for printer in ("IMP-0042", "IMP-0043"):
        ask("lpadmin", "-p", printer, "-v", "file:///dev/null", "-E")
    ask("cupsdisable", "-r", "it was enabled since Monday", "IMP-0042")
    fill_in("cups", {"CHANGE-ME.invalid:631": address})
    rig.start()

    outcomes = [repair(rig, "print-queue", printer=each).outcome for each in ("imp-0042", "IMP-0043", "IMP-0099")]

    assert outcomes == ["proved", "healthy", "inconclusive"]
    assert "is idle" in ask("lpstat", "-p", "IMP-0042")
