"""Real directories on loopback, each started once in a test process. Tests share them, so each uses its own names."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.integration.servers.samba import Samba
from tests.integration.servers.slapd import Slapd


@contextmanager
def running(kind, **options):
    # Not under pytest's folder, whose path is too long for Samba's sockets.
    folder = Path(tempfile.mkdtemp(prefix="ldap-"))
    try:
        server = kind(folder, **options)
        server.start()
        try:
            server.fill()
            yield server
        finally:
            server.stop()
    finally:
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def samba():
    with running(Samba) as server:
        yield server


@pytest.fixture(scope="session")
def slapd():
    with running(Slapd) as server:
        yield server
