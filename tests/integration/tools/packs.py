"""Using a pack as its operator would."""

import re
import time
from pathlib import Path
from uuid import uuid4

from console.packs.install import add_pack
from shared.gateway.schemas import RepairRequest


def fill_in(pack, replacements):
    """Adds the pack to the project here. Its fixes need no approval, and its proofs no wait."""
    for path in map(Path, add_pack(pack, Path())):
        text = path.read_text().replace("human_approval = true", "")
        text = re.sub(r"(?m)^hold_seconds = \d+\n", "", text).replace("[probe]\n", "[probe]\nhold_seconds = 0\n")
        for old, new in replacements.items():
            text = text.replace(old, str(new))
        path.write_text(text)


def repair(rig, runbook, **params):
    request = RepairRequest(runbook=runbook, params=params, case=uuid4().hex, first_seen=time.time())
    return rig.finish(uuid4(), request)
