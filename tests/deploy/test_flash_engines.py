"""deploy/flash-engines against a real sshd on loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helmsight.engines.store import Store

from rig import free_port
from support import ROOT

SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin")

pytestmark = pytest.mark.skipif(not SSHD, reason="needs sshd")


@pytest.fixture(scope="module")
def ssh_config(tmp_path_factory):
    """Names a host `up`, and a host `down` on a port where nothing listens."""
    folder, port = tmp_path_factory.mktemp("ssh"), free_port()
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "sshd").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nPasswordAuthentication no\n"
    )
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "ssh").write_text(
        f"Host down\nPort {free_port()}\nHost *\nHostName 127.0.0.1\nPort {port}\n"
        f"IdentityFile {folder}/user\nIdentitiesOnly yes\nUserKnownHostsFile {folder}/known\n"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Root's sshd will not start without it.
    command = [SSHD, "-D", "-e", "-f", folder / "sshd"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "listening" in server.stderr.readline()
            yield folder / "ssh"
        finally:
            server.terminate()


def flash(ssh_config, store, *arguments):
    options = [
        "-F",
        ssh_config,
        "--store",
        store,
        "--command",
        Path(sys.executable).with_name("helmsight"),
    ]
    command = [ROOT / "deploy" / "flash-engines", *options, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_each_host_gets_its_line_and_one_that_is_down_stops_no_other(ssh_config, bundles, tmp_path):
    store = tmp_path / "a store's $HOME"
    done = flash(ssh_config, store, bundles[0], "down", "up")
    down, up = done.stdout.splitlines()
    assert (done.returncode, down.startswith("down: FAILED (ssh)")) == (1, True)
    assert up == f"up: ok: Installed engines {Store(store).state().chain[0]}."


def test_a_host_that_refuses_the_bundle_says_why(ssh_config, bundles, tmp_path):
    (tmp_path / "cut").write_bytes(bundles[0].read_bytes()[:100_000])
    done = flash(ssh_config, tmp_path / "store", tmp_path / "cut", "up")
    assert (done.returncode, "up: FAILED: " in done.stdout, "cut off" in done.stdout) == (
        1,
        True,
        True,
    )
