"""TLS, several servers, referrals and outages."""

import socket
import time

import pytest
import trustme

from gateway.directory.entries import Found
from gateway.directory.errors import DirectoryDownError, DirectoryRefusedError
from gateway.directory.session import Session
from practice.directory.server import PracticeDirectory
from shared.errors import SetupError
from shared.network.proxies import is_loopback
from shared.runtime.listener import free_port
from tests.integration.servers.base import FLEET
from tests.integration.servers.fixtures import running
from tests.integration.servers.slapd import Slapd


def test_starttls_works(server, connect):
    assert connect(server, url=server.starttls_url).person(FLEET).account == "kleefleet"


@pytest.mark.parametrize("url", ["url", "starttls_url"])
def test_a_certificate_of_another_authority_or_host_is_refused(slapd, connect, tmp_path, url):
    trustme.CA().cert_pem.write_to_path(other := tmp_path / "other.pem")

    with pytest.raises(DirectoryDownError, match="certificate verify failed"):
        connect(slapd, url=getattr(slapd, url), ca_file=other).person(FLEET)
    with pytest.raises(DirectoryDownError, match="Hostname mismatch"):
        connect(slapd, url=getattr(slapd, url).replace("127.0.0.1", "localhost")).person(FLEET)


def test_a_server_that_offers_no_tls_gets_no_password_unless_it_is_on_loopback(connect, monkeypatch):
    assert [is_loopback(host) for host in ("127.0.0.1", "::1", "127.0.0.1.acme.test", "192.0.2.1")] == [1, 1, 0, 0]
    monkeypatch.setattr("gateway.directory.session.is_loopback", lambda host: False)
    with PracticeDirectory() as plain, pytest.raises(DirectoryDownError, match="startTLS failed"):
        connect(plain).find_person("Ana Ruiz")


def test_a_missing_ca_file_is_named(slapd, connect, tmp_path):
    with pytest.raises(SetupError, match=r"directory\.ca_file"):
        connect(slapd, ca_file=tmp_path / "absent.pem")


@pytest.mark.parametrize("scheme", ["ldap", "ldaps"])
def test_a_dead_server_and_a_silent_one_are_passed_over(slapd, connect, scheme, monkeypatch):
    def patient_with_the_live_one(url, login, seconds):
        return Session(url, login, 60 if url == slapd.url else seconds)

    monkeypatch.setattr("gateway.directory.servers.Session", patient_with_the_live_one)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        urls = f"ldaps://127.0.0.1:{free_port()} {scheme}://127.0.0.1:{silent.getsockname()[1]} {slapd.url}"

        assert connect(slapd, url=urls, timeout_seconds=0.5).person(FLEET)


def test_a_wrong_password_is_not_tried_until_it_locks_the_account(server, connect, fresh):
    user = server.add_person(fresh(), "Any One")
    directory = connect(server, user=user, password="wrong")

    for _ in range(5):
        with pytest.raises(DirectoryDownError, match=r"directory\.password"):
            directory.person(FLEET)

    assert server.log_in(user) == "ok"


@pytest.fixture
def both(slapd, tmp_path):
    """Makes a file with the authorities of the shared server and of another."""

    def both(other):
        (path := tmp_path / "both.pem").write_text(slapd.ca_file.read_text() + other.ca_file.read_text())
        return path

    return both


def test_a_change_is_proved_only_by_the_server_that_took_it(slapd, connect, both, fresh):
    account, name = fresh("a."), fresh()
    with running(Slapd) as first:
        for server in (first, slapd):
            person, group = server.add_person(account, "Any One"), server.add_group(name)
        directory = connect(slapd, url=f"{first.url} {slapd.url}", ca_file=both(first))
        directory.add_member(person, group)

        first.stop()
        assert isinstance(directory.find_person(account), Found)
        with pytest.raises(DirectoryDownError):
            directory.membership(person, group)

        first.start()
        assert directory.membership(person, group).direct


def test_a_replicas_referral_is_not_followed_but_a_configured_server_is_tried(slapd, connect, both, fresh):
    account, name = fresh(), fresh()
    with running(Slapd) as replica, socket.create_server(("127.0.0.1", 0)) as stranger:
        for server in (replica, slapd):
            person, group = server.add_person(account, "Any One"), server.add_group(name)
        replica.stop()
        with replica.config.open("a") as config:
            config.write(f'updatedn "cn=sync"\nupdateref ldap://127.0.0.1:{stranger.getsockname()[1]}\n')
        replica.start()

        with pytest.raises(DirectoryRefusedError, match="referrals are not followed"):
            connect(replica).add_member(person, group)
        directory = connect(slapd, url=f"{replica.url} {slapd.url}", ca_file=both(replica))
        directory.add_member(person, group)

        assert slapd.is_member(person, group) and directory.membership(person, group).direct
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_no_change_is_begun_after_its_caller_has_stopped_waiting(slapd, connect, fresh):
    person, group = slapd.add_person(fresh(), "Any One"), slapd.add_group(fresh())

    with pytest.raises(DirectoryDownError, match="not begun"):
        connect(slapd).add_member(person, group, deadline=time.monotonic())

    assert not slapd.is_member(person, group)
