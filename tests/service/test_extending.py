"""A new task and a new output, each one module and a line in a table, reach every consumer."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from rig import HERE, Running, browsing, grainy, until
from support import records, transducers, write_video

pytest.importorskip("gi")

TOYS = [sys.executable, HERE / "toys.py"]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A light level of 40%."""
    pictures = grainy(np.full((90, 160, 3), 102, np.uint8))
    return write_video(tmp_path_factory.mktemp("light") / "deck.mp4", pictures, 10)


@pytest.fixture
def config(clip, bridge):
    return f"""{bridge}
        [cameras.deck]
        source = "file://{clip}"
        tasks = ["light"]
        dusk = 55
        [outputs.book]
        protocol = "logbook"
        file = "book.jsonl"
    """


def test_in_a_replay_its_values_are_in_json_csv_and_the_report(clip, tmp_path):
    command = [*TOYS, "replay", clip, "--task=light", "--json", "--csv=a.csv", "--report=a.html"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert [(x["type"], x["level"]) for x in records(done)] == [("light", 40)] * 10
    with (tmp_path / "a.csv").open() as file:
        assert [float(row["level"]) for row in csv.DictReader(file)] == [40] * 10
    assert "light level" in (tmp_path / "a.html").read_text().lower()


def test_aboard_they_are_in_the_metrics_and_on_each_output(config, cable, tmp_path):
    with Running(tmp_path, config, command=TOYS) as service:
        until(lambda: cable.times(b"light: low alarm") and cable.times(b"XDR"))
        until(lambda: service.state()["measurements"])
        metrics = service.get("metrics")[1]
        service.stop()
    samples = [x for f in text_string_to_metric_families(metrics.decode()) for x in f.samples]
    (level,) = (x for x in samples if x.name == "helmsight_light_level_percent")
    assert (level.value, level.labels) == (40, {"camera": "deck"})
    sentence = next(line for _, line in cable.lines if b"XDR" in line)
    assert transducers(sentence) == {"light": ("G", 40, "P")}
    first = (tmp_path / "book.jsonl").read_text().splitlines()[0]
    assert json.loads(first) == ["light_level", 40, "%"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_they_are_on_the_page(config, tmp_path):
    with Running(tmp_path, config, command=TOYS) as service, browsing() as page:
        page.goto(service.url)
        expect(page.locator("#readings")).to_contain_text("light level 40 %")
        expect(page.locator("#troubles")).to_contain_text("light: low alarm")
        expect(page.locator("#outputs")).to_contain_text("book")
