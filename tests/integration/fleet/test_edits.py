"""A whole fleet whose project is a ConfigMap, laid out and swapped as the kubelet does it."""

import shutil

from practice.rig import Rig
from practice.sample import write_project
from practice.server import serve
from practice.site import Site


def publish(folder, version, edits):
    """The next dated folder, with edits of the printer's runbook, takes the place of the last in one rename."""
    last, dated = (folder / "..data").resolve(), folder / f"..2027_01_02_03_04_0{version}.1"
    runbook = shutil.copytree(last, dated) / "runbooks/impresora.toml"
    for old, new in edits.items():
        runbook.write_text(runbook.read_text().replace(old, new))
    (folder / "..data_tmp").symlink_to(dated.name)
    (folder / "..data_tmp").replace(folder / "..data")
    shutil.rmtree(last)


def test_a_swapped_runbook_is_used_with_no_restart_and_a_broken_one_is_not(tmp_path, need):
    need("redis-server")
    with Site(tmp_path / "site") as site, serve() as desk:
        write_project(tmp_path, site.url)
        (tmp_path / "..first").mkdir()
        (tmp_path / "..data").symlink_to("..first")
        for part in ("runbooks", "tools"):
            (tmp_path / part).rename(tmp_path / "..first" / part)
            (tmp_path / part).symlink_to(f"..data/{part}")
        with Rig(tmp_path, desk) as rig:
            rig.up()
            publish(tmp_path, 1, {"Cola de impresión detenida": "Título corregido"})
            rig.until(lambda: "runbooks_reloaded" in rig.log("worker"))
            # A worker finds nothing wrong with this one, since only the gateway knows the tools.
            publish(tmp_path, 2, {"Título corregido": "Título roto", "printer_restart": "printer_reboot"})
            rig.until(lambda: "broken_edit" in rig.log("gateway"))
            status = rig.cli("status").stdout
            assert rig.log("worker").count("runbooks_reloaded") == 1
            rig.up("worker")  # One that starts now has only the broken files.
            site.printers.stop("IMP-0001")
            case = desk.add("No imprime", "La impresora IMP-0001 no imprime.")
            rig.until(lambda: case.state == "resolved")

    assert "printer_reboot" in status and "last good files" in " ".join(status.split())
    assert "Título corregido" in str(case.diagnoses + case.solutions)
