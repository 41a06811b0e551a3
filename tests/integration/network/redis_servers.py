"""Real Redis, Valkey and Sentinel processes on loopback, with the ACL that the manual gives."""

import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import redis

from shared.runtime.listener import free_port, listening

MANUAL = (Path(__file__).parents[3] / "docs/network.md").read_text()
[LEAST_ACL] = [line.partition(">PASSWORD ")[2] for line in MANUAL.splitlines() if line.startswith("ACL SETUSER fleet")]
PASSWORD, QUOTED_PASSWORD = "p@ss;1", "p%40ss%3B1"
FLEET_USER = f"user fleet on >{PASSWORD} {LEAST_ACL}"


class Server:
    def __init__(self, process, host, port, company):
        self.process, self.port = process, port
        tls = {"ssl": True, "ssl_ca_certs": company.ca_file, "ssl_certfile": company.cert_file} if company else {}
        self.admin = redis.Redis(host, port, decode_responses=True, **tls)

    def refusals(self):
        return [(each["reason"], each["object"]) for each in self.admin.acl_log()]


@contextmanager
def server(program, folder, *lines, host="127.0.0.1", company=None, is_sentinel=False):
    """With a `company`, it takes only TLS, and only from clients with a certificate."""
    port = free_port(host)
    listen = [f"port {port}"]
    if company:
        listen = ["port 0", f"tls-port {port}", "tls-replication yes", f"tls-ca-cert-file {company.ca_file}"]
        listen += [f"tls-cert-file {company.server_file}", f"tls-key-file {company.server_file}"]
    home = folder / f"server-{port}"
    home.mkdir()
    (home / "conf").write_text("\n".join([f"bind {host}", *listen, *lines, ""]))
    argv = [program, home / "conf", *(["--sentinel"] if is_sentinel else ["--save", ""])]
    with (home / "log").open("w") as log, subprocess.Popen(argv, cwd=home, stdout=log, stderr=log) as process:
        try:
            while not listening(port, host):
                assert process.poll() is None, (home / "log").read_text()
                time.sleep(0.02)
            yield Server(process, host, port, company)
        finally:
            process.kill()
