"""Packing, installing and rolling back, through the command line."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import zipfile

import cv2
import pytest

from helmsight.core.errors import EngineError
from helmsight.engines.bundle import read_manifest, sha256
from helmsight.engines.catalogue import model_path
from helmsight.engines.store import Store

from rig import HERE
from support import COMMAND, helmsight

onnx = pytest.importorskip("onnx")


def engines(*arguments, store):
    return helmsight("engines", *arguments, "--store", store)


def snapshot(store):
    return {path: sha256(path) for path in store.rglob("*") if path.is_file()}


@pytest.fixture
def store(installed, tmp_path):
    return shutil.copytree(installed, tmp_path / "store")


def test_install_list_verify_and_roll_back(bundles, store):
    def labels():
        lines = engines("list", store=store).stdout.splitlines()
        return [
            line.partition("(")[2].partition(")")[0] for line in lines if "withdrawn" not in line
        ]

    assert engines("install", bundles[1], store=store).returncode == 0
    before = snapshot(store)
    assert (engines("verify", store=store).returncode, snapshot(store)) == (0, before)
    assert labels() == ["second", "first", ""]
    engines("rollback", store=store)
    assert labels() == ["first", ""]
    assert "shipped" in engines("rollback", store=store).stdout
    assert engines("rollback", store=store).returncode == 1
    assert engines("restore", "second", store=store).returncode == 0
    assert labels() == ["second", ""]
    assert engines("restore", "third", store=store).returncode == 2


def rewritten(bundle, path, change):
    with zipfile.ZipFile(bundle) as old, zipfile.ZipFile(path, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        manifest = json.loads(members.pop("manifest.json"))
        change(members, manifest)
        for name, data in {"manifest.json": json.dumps(manifest), **members}.items():
            new.writestr(name, data)


def _escape(members, manifest):
    members["../../escaped.onnx"] = b""
    manifest["files"]["../../escaped.onnx"] = "0"


def _other_model(members, manifest):
    members["sealine.onnx"] = members["sealine-paper.onnx"]
    manifest["files"]["sealine.onnx"] = manifest["files"]["sealine-paper.onnx"]


def _slow(_, manifest):
    manifest["models"]["sealine-paper"]["ms"] = 0.001


SPOILED = {
    "altered": lambda members, _: members.update({"text.onnx": members["text.onnx"][:-1] + b"x"}),
    "Upgrade Helmsight": lambda _, manifest: manifest.update(format=2),
    "no plain file name": _escape,
    "differ on": lambda members, _: members.update({"/tmp/extra.onnx": b""}),
    "is not a sealine model": _other_model,
    "sea-2 roll is": lambda _, manifest: manifest["results"].update({"sea-2 roll": 7}),
    "ms here": _slow,
    "cut off": None,
}


@pytest.mark.parametrize("complaint", SPOILED)
def test_a_bad_bundle_is_refused_and_changes_nothing(complaint, bundles, store, tmp_path):
    bad, before = tmp_path / "bad", snapshot(store)
    if SPOILED[complaint]:
        rewritten(bundles[1], bad, SPOILED[complaint])
    else:
        bad.write_bytes(bundles[1].read_bytes()[:-3000])
    done = engines("install", bad, "--allow-slower", store=store)
    assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr
    assert snapshot(store) == before
    assert not list(tmp_path.rglob("escaped*"))


def test_a_disk_that_takes_no_more_changes_nothing(bundles, store):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    before, command = (
        snapshot(store),
        [*COMMAND, "engines", "install", bundles[1], "--store", store],
    )
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, "untouched" in done.stderr, snapshot(store)) == (1, True, before)


def test_a_second_install_at_once_is_refused(bundles, store):
    with Store(store).locked():
        assert "Another install" in engines("install", bundles[1], store=store).stderr


def test_verify_finds_a_file_that_has_rotted_and_install_mends_it(bundles, store, sea_photo):
    (Store(store).current().folder / "sealine.onnx").write_bytes(b"rot")
    assert "sealine.onnx is missing or altered" in engines("verify", store=store).stderr
    assert "rollback" in helmsight("sealine", sea_photo, "--store", store).stderr
    engines("install", bundles[0], store=store)
    assert helmsight("sealine", sea_photo, "--store", store).returncode == 0


def test_killed_at_100_random_moments_the_store_is_wholly_old_or_new(bundles, store):
    command = [sys.executable, HERE / "kill_installs.py", store, *bundles]
    outcomes = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert (len(outcomes), set(outcomes)) == (100, {"old", "new"})
    assert engines("install", bundles[0], store=store).returncode == 0
    assert len(list(store.glob("*set-*"))) == 2


def test_models_that_misread_the_references_are_not_packed(tmp_path):
    model = onnx.load(model_path("sealine"))
    for weight in model.graph.initializer:
        if len(weight.dims) == 4:
            weight.raw_data = bytes(len(weight.raw_data))
    onnx.save(model, tmp_path / "sealine.onnx")
    done = helmsight("engines", "pack", tmp_path / "b", "--models", tmp_path)
    assert (done.returncode, "misread" in done.stderr, (tmp_path / "b").exists()) == (
        1,
        True,
        False,
    )


def test_pack_overwrites_only_a_bundle(sea_photo):
    assert "is not a bundle" in helmsight("engines", "pack", sea_photo).stderr


def test_int8_is_kept_only_inside_its_margin(voyage, store, tmp_path):
    (tmp_path / "frames").mkdir()
    for n in range(12):
        cv2.imwrite(str(tmp_path / "frames" / f"{n}.jpg"), voyage.picture(0.7 * n))
    done = helmsight("engines", "pack", tmp_path / "b", "--int8", tmp_path / "frames")
    assert "sealine: INT8" in done.stderr
    assert "needle: stays in floats" in done.stderr
    assert engines("install", tmp_path / "b", "--allow-slower", store=store).returncode == 0
    folder = Store(store).current().folder
    assert read_manifest(folder, "").models["sealine"].precision == "int8"
    assert "QuantizeLinear" in {
        node.op_type for node in onnx.load(folder / "sealine.onnx").graph.node
    }


def test_a_store_of_a_newer_format_is_not_touched(store):
    (store / "store.json").write_text('{"format": 2}')
    with pytest.raises(EngineError, match="Upgrade"), Store(store).locked():
        pass
    assert list(store.glob("*set-*"))
