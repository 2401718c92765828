import os
import shutil
import subprocess

import pytest

from support import ROOT

UNIT = ROOT / "deploy" / "helmsight.service"
INSTALL = ROOT / "deploy" / "install"


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=400)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@needs("systemd-analyze")
def test_the_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/helmsight/current/bin/helmsight", "/bin/true"))
    for check in (
        ["verify", "--recursive-errors=no"],
        ["security", "--offline=true", "--threshold=35"],
    ):
        done = run("systemd-analyze", *check, unit)
        assert done.returncode == 0, done.stdout + done.stderr


@needs("shellcheck")
def test_the_scripts_pass_shellcheck():
    files = [ROOT / ".ci" / "run", *(ROOT / "deploy").iterdir()]
    scripts = [file for file in files if file.read_bytes().startswith(b"#!/usr/bin/env bash")]
    done = run("shellcheck", *scripts)
    assert (done.returncode, INSTALL in scripts) == (0, True), done.stdout


@pytest.mark.skipif(
    not os.environ.get("HELMSIGHT_TEST_INSTALLER"), reason="set HELMSIGHT_TEST_INSTALLER"
)
def test_installing_twice_offline_keeps_the_config_and_a_failure_changes_nothing(tmp_path):
    wheels, root = tmp_path / "wheels", tmp_path / "root"
    assert run(INSTALL, "--download", wheels).returncode == 0
    config, current = root / "etc/helmsight/helmsight.toml", root / "opt/helmsight/current"

    def install():
        return run(INSTALL, "--root", root, "--wheels", wheels)

    assert "Edit" in install().stdout
    assert config.stat().st_mode & 0o777 == 0o640
    config.write_text(edited := config.read_text().replace("38400", "4800"))
    assert "up to date" in install().stdout
    assert config.read_text() == edited

    working = current.resolve()
    next(wheels.glob("numpy-*")).unlink()
    assert install().returncode != 0
    assert (current.resolve(), len(list(current.parent.glob("release.*")))) == (working, 2)
    assert "version" in run(root / "usr/local/bin/helmsight", "--version").stdout
