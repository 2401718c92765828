"""Files that commit 79f97f9 wrote, in the folder `1`. They are never written again."""

import json
import logging
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from helmsight.calibration.mount_file import load_mount
from helmsight.config.vessel import load_config
from helmsight.engines import bundle, catalogue
from helmsight.engines.catalogue import MODELS, model_path
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.rendering.dial.plain import plain_dial

from support import helmsight, photograph, records

FILES = Path(__file__).parent / "1"


@pytest.fixture
def store(tmp_path):
    """It holds that release's sea-line net, a retrained needle net, and no other model."""
    (entry,) = json.loads((FILES / "store.json").read_text())["chain"]
    with zipfile.ZipFile(FILES / "spring.bundle") as packed:
        packed.extractall(tmp_path / "store" / entry["folder"])
    return Path(shutil.copy(FILES / "store.json", tmp_path / "store")).parent


def test_the_config_keeps_every_value():
    config = load_config(FILES / "config.toml")
    assert [(x.name, x.rate_hz, x.priority) for x in config.setups()] == [
        ("sealine", None, 1),
        ("scene", 0.2, 3),
        ("edges", 0.2, 4),
        ("gauge", 5, 2),
    ]
    assert config.setups("panel")[0].options == {"find_dials": False}
    geometry, oil = config.cameras["bow"].geometry(), config.gauges["oil"]
    assert (geometry.height_m, geometry.calibration.size) == (2, (480, 270))
    assert (oil.low, oil.high, oil.hysteresis, oil.unreadable_s) == (4, 8, 0.3, 5)
    assert list(config.make_outputs()) == ["bridge", "autopilot", "log"]
    assert config.outputs["bridge"].names["oil"] == "EngineOil#0"
    assert config.drift_limits_deg() == {"autopilot": 3}
    assert (config.recording.frame_hz, config.engines.store) == (2, FILES / "store")


def test_the_mount_file():
    mount = load_mount(FILES / "mount.toml").mount()
    assert (mount.roll_deg, mount.pitch_deg) == pytest.approx((1, -1.96), abs=0.01)


def test_the_dial_file(reader):
    picture = photograph(plain_dial(range(0, 11, 2), "bar"), 7)
    (reading,) = reader.read(picture, dial=FILES / "oil.dial.toml")
    assert (reading.value, reading.unit) == (pytest.approx(7, abs=0.1), "bar")


def test_the_recording_replays_alone():
    done = helmsight("replay", FILES / "recording.mcap", "--json")
    found = {kind: [] for kind in ("sealine", "scene", "edges", "gauge", "alarm")}
    for record in records(done):
        found[record["type"]].append(record)
    assert (done.returncode, all(found.values())) == (0, True)
    for line in found["sealine"]:
        assert (line["roll_deg"], line["pitch_deg"]) == pytest.approx((6, -3), abs=0.2)
    assert found["gauge"][-1]["value"] == pytest.approx(3.5, abs=0.1)
    assert [(x["alarm"], x["active"]) for x in found["alarm"]] == [("low", True)]


def test_the_iskelm_model(tmp_path):
    disc = cv2.circle(np.full((120, 160, 3), 60, np.uint8), (80, 60), 35, (200,) * 3, -1)
    cv2.imwrite(str(tmp_path / "a.png"), disc)
    done = helmsight(
        "edges", "a.png", "--method=iskelm", "--models", FILES, "--out=e", "--json", cwd=tmp_path
    )
    assert records(done)[0]["strong"] == pytest.approx(0.03541667, abs=2e-4)


def test_the_bundle_installs_under_the_same_id(tmp_path):
    done = helmsight("engines", "install", FILES / "spring.bundle", "--store", tmp_path)
    assert "aee5288e193c (spring)" in done.stdout, done.stderr


def test_the_store_is_listed_verified_and_used(store, sea_photo):
    assert "in use     aee5288e193c" in helmsight("engines", "list", "--store", store).stdout
    assert helmsight("engines", "verify", "--store", store).returncode == 0
    (line,) = records(helmsight("sealine", sea_photo, "--store", store, "--json"))
    assert line["roll_deg"] == pytest.approx(6, abs=0.2)


def test_the_shipped_model_serves_where_the_bundle_has_none(store):
    with EngineSet(EngineOptions("onnx", store=store)) as engines:
        assert engines.path("finder") == model_path("finder")
        assert "boxes" in engines.open("finder").outputs


def test_newer_weights_replace_an_earlier_releases_but_not_the_users(store, monkeypatch, caplog):
    monkeypatch.setattr(bundle, "shipped_sums", lambda x: [*catalogue.shipped_sums(x), "newer"])
    caplog.set_level(logging.INFO)
    with EngineSet(EngineOptions("onnx", store=store)) as engines:
        assert engines.path("sealine") == model_path("sealine")
        assert store in engines.path("needle").parents
    (message,) = caplog.messages
    assert "sealine is one that an earlier release shipped" in message


@pytest.mark.parametrize("change", [{"version": 2}, {"outputs": MODELS["finder"].outputs}])
def test_a_stored_model_that_a_new_contract_has_left_behind_gives_way(
    change, store, monkeypatch, tmp_path
):
    """The next release is played by one whose needle net has another graph, or another meaning."""
    shipped = model_path("finder" if "outputs" in change else "needle")
    spec = replace(MODELS["needle"], inputs=MODELS[shipped.stem].inputs, **change)
    monkeypatch.setitem(MODELS, "needle", spec)
    monkeypatch.setattr(catalogue, "SHIPPED_FOLDER", tmp_path)
    shutil.copy(shipped, tmp_path / "needle.onnx")
    shutil.copy(shipped.with_name("shipped.sha256"), tmp_path)
    with EngineSet(EngineOptions("onnx", store=store)) as engines:
        assert not any(spec.breaches(engines.open("needle")))
        assert list(engines.unfit) == ["needle"]
