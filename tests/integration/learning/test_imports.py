import subprocess
import sys

from learning.artifact import encode
from learning.train import train
from shared.settings import Settings
from shared.store import connection
from shared.store.fleet import learned
from tests.unit.learning.made_up import history

PROGRAM = """
import sys

import learning.refresh
from learning.retrieval import Retriever
from shared.case import Case
from shared.settings import Settings
from shared.store import connection

settings = Settings(redis={"url": sys.argv[1]})
Retriever(settings, connection.connect(settings)).evidence(Case(id=1, number="1", subject="vpn"))
print("imported", *sorted({"numpy", "scipy", "sklearn"} & set(sys.modules)))
"""


def test_a_worker_imports_numpy_only_once_something_is_learned_and_never_the_training_libraries(tmp_path, redis_url):
    (tmp_path / "knowledge").mkdir()
    (tmp_path / "knowledge" / "vpn.md").write_text("# VPN\n\nReinicie el cliente de la VPN.")

    def imported():
        return subprocess.check_output([sys.executable, "-c", PROGRAM, redis_url], text=True, cwd=tmp_path)

    assert imported().splitlines()[-1] == "imported"
    learned.publish(connection.connect(Settings(redis={"url": redis_url})), encode(train(history(30), 0.95)))
    assert imported().splitlines()[-1] == "imported numpy"
