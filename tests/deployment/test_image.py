"""The Dockerfile's build stage, step by step in an empty root, then the demo from what the last stage copies.

This machine's /usr and Python stand in for the base image, so the last stage's `apt-get` and `useradd` are not run.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deployment.containers import IMAGE, REPO, confined, dockerfile

# How this machine reaches its package index.
PASSED_ON = ("PIP_INDEX", "PIP_CERT", "UV_DEFAULT_INDEX", "UV_INDEX", "SSL_CERT_", "HTTPS_PROXY", "NO_PROXY")


def copy_from_context(source, target):
    allowed = [line[1:] for line in (REPO / ".dockerignore").read_text().splitlines() if line.startswith("!")]
    assert source == "." or source in allowed
    for name in allowed if source == "." else [source]:
        if (REPO / name).is_dir():
            shutil.copytree(REPO / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(REPO / name, target)


def build(folder):
    stage = dockerfile()[0]
    cache = Path(os.environ.get("UV_CACHE_DIR") or Path.home() / ".cache" / "uv")  # Only to save the downloads.
    workdir = stage.last("WORKDIR")
    folders = {path: folder / path[1:] for path in ("/opt", "/tmp", workdir)} | {"/cache": cache}
    for each in folders.values():
        each.mkdir(parents=True, exist_ok=True)
    mounts = [("--bind", source, target) for target, source in folders.items()]
    mounts.append(("--symlink", Path(sys.executable).resolve(), "/base/python"))
    env = {name: value for name, value in os.environ.items() if name.upper().startswith(PASSED_ON)}
    env |= {"PATH": "/base:/usr/bin:/bin", "HOME": "/tmp", "UV_CACHE_DIR": "/cache", **stage.env}
    for kind, text in stage.steps:
        if kind == "COPY":
            copy_from_context(text.split()[0], folders[workdir])
        elif kind == "RUN":
            argv = [*confined(mounts, user=0, workdir=workdir), "sh", "-c", text]
            done = subprocess.run(argv, env=env, capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stderr}"
        else:
            assert kind in ("ARG", "FROM", "ENV", "WORKDIR")


@pytest.mark.timeout(600)
@pytest.mark.usefixtures("can_confine")
def test_the_image_runs_the_demo_with_no_root_no_network_and_a_read_only_file_system(tmp_path):
    build(tmp_path)
    _, source, target = IMAGE.last("COPY").split()
    user = IMAGE.last("USER").partition(":")[0]
    mounts = [
        ("--ro-bind", tmp_path / source[1:], target),
        ("--symlink", Path(sys.executable).resolve(), "/base/python"),
        ("--ro-bind", os.devnull, Path(shutil.which("redis-server")).resolve()),  # The image has none.
        ("--tmpfs", "/tmp"),
    ]
    prefix = confined(mounts, user=user, workdir=IMAGE.last("WORKDIR"), options=["--unshare-net"])

    done = subprocess.run([*prefix, *IMAGE.entrypoint, "demo", "--once"], env=IMAGE.env, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert user != "0"
    assert not list(tmp_path.glob(f"{source[1:]}/lib/*/site-packages/pytest"))
