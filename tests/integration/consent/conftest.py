import pytest

from tests.integration.consent.bench import Bench
from tests.integration.consent.mail_server import MailServer


@pytest.fixture
def smtp():
    server = MailServer().start()
    yield server
    server.stop()


@pytest.fixture
def bench(tmp_path, smtp):
    bench = Bench(tmp_path / "state", smtp).start()
    yield bench
    bench.db.close()
