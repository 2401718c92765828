import csv
import io
import re
import time
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest

from helmsight.calibration.lens import Lens
from helmsight.rendering.optics import add_noise
from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG, Voyage
from helmsight.replay.report.log import VoyageLog
from helmsight.replay.report.motion import rolling
from helmsight.sources.recording import Decoding
from helmsight.sources.recordings import open_recording

from bags import EPOCH_S, Messages, write_bag
from fakes import frame
from support import helmsight, records

TOPIC = '=cmd|<script>alert("x")</script>'
MAKE = Messages("mcap")
LENS = Lens.straight((640, 360), HFOV_DEG)
TIMES = np.arange(70) / 10
FOG = range(50, 58)


def attitude(time_s):
    return 8 * np.sin(np.pi * time_s + 1), 2 * np.sin(2.3 * time_s)


@pytest.fixture(scope="module")
def pictures(voyage):
    fog = np.full((360, 640, 3), 190, np.uint8)
    views = (voyage.view(*attitude(time_s)) for time_s in TIMES)
    return [
        add_noise(fog, np.random.default_rng(n), 3)
        if n in FOG
        else cv2.resize(view, (640, 360), interpolation=cv2.INTER_AREA)
        for n, view in enumerate(views)
    ]


@pytest.fixture(scope="module")
def bag(pictures, tmp_path_factory):
    entries = [("/camera_info", 0, MAKE.camera_info(0, LENS))]
    for time_s, picture in zip(TIMES, pictures, strict=True):
        roll, pitch = attitude(time_s)
        entries.append(("/imu/data", time_s, MAKE.imu(EPOCH_S + time_s, roll - 1, pitch)))
        entries.append((TOPIC, time_s, MAKE.jpeg(EPOCH_S + time_s, picture)))
    return write_bag(tmp_path_factory.mktemp("bag"), "mcap", entries).parent


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f"{data} "


def test_a_bag_gives_records_a_table_and_a_report(bag, tmp_path):
    done = helmsight("replay", bag, "--json", "--csv=a.csv", "--report=a.html", cwd=tmp_path)
    found = records(done)
    assert (done.returncode, len(found)) == (0, 70)
    clear = [n for n in range(70) if n not in FOG]
    angles = [(found[n]["roll_deg"], found[n]["pitch_deg"]) for n in clear]
    assert np.abs(np.subtract(angles, np.transpose(attitude(TIMES[clear])))).max() < 0.4

    rows = list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text())))
    assert {row["source"] for row in rows} == {f"'{TOPIC}"}
    assert [float(row["roll_deg"] or 99) for row in rows] == [x["roll_deg"] or 99 for x in found]

    page = Page((tmp_path / "a.html").read_text())
    assert ("script" in page.tags, TOPIC in page.text, page.tags.count("svg")) == (False, True, 2)
    assert len(page.links) >= 4
    assert all(link.startswith("data:image/jpeg") for link in page.links)
    period, amplitude = re.search(
        r"period ([\d.]+) s and mean amplitude ([\d.]+)", page.text
    ).groups()
    assert (float(period), float(amplitude)) == pytest.approx((2, 8), abs=0.15)
    assert "5.00 s 0.80 s no line" in page.text
    means = [float(x) for x in re.findall(r"(?:down|up) (-?[\d.]+)°", page.text)]
    assert means == pytest.approx([1, 0], abs=0.15)


def test_a_scene_has_its_values_in_the_table(bag):
    done = helmsight("replay", bag, "--task=scene", "--end=0", "--csv")
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert float(row["water"]) + float(row["sky"]) == pytest.approx(1, abs=0.05)
    assert 0.3 < float(row["water"]) < 0.7


def test_start_end_and_the_recordings_own_pace(bag):
    start_s = time.monotonic()
    found = records(helmsight("replay", bag, "--json", "--start=1", "--end=3", "--realtime"))
    assert time.monotonic() - start_s > 2
    assert [x["time_s"] - EPOCH_S for x in found] == pytest.approx(TIMES[10:31], abs=1e-5)


def test_timestamps_that_jump_or_run_backwards_reset_the_tracker(pictures, tmp_path):
    stamps = [10, 10.1, 10.2, 3, 3.1, 3.1, 9e8, 9e8 + 0.1]
    chosen = [0, 1, 2, 9, 10, 11, 20, 21]
    entries = [("/a", n, MAKE.jpeg(stamps[n], pictures[at])) for n, at in enumerate(chosen)]
    bag = write_bag(tmp_path, "mcap", entries)
    found = records(
        helmsight("replay", bag, "--json", "--realtime", "--report", tmp_path / "a.html")
    )
    assert {record["status"] for record in found} == {"ok"}
    assert [n for n, x in enumerate(found) if x["roll_rate_deg_s"] is None] == [0, 3, 5, 6]
    assert "jump 2 times" in (tmp_path / "a.html").read_text()


def test_a_slow_cameras_frames_out_of_order_are_no_jump():
    log = VoyageLog()
    for camera, time_s in (("bow", 0), ("bow", 1), ("panel", 0.1), ("bow", 2), ("panel", 2)):
        log.add(frame(time_s, camera), [])
    assert (log.jumps, log.elapsed_s) == (0, pytest.approx(2))


def test_a_camera_that_repeats_its_picture_gives_no_attitude_as_aboard(pictures, tmp_path):
    chosen = [0, 1, 2, 2, 2, 3]
    entries = [("/a", n, MAKE.jpeg(1 + n / 25, pictures[at])) for n, at in enumerate(chosen)]
    found = records(helmsight("replay", write_bag(tmp_path, "mcap", entries), "--json"))
    assert [(x["status"], x["roll_deg"]) for x in found[3:5]] == [("frozen", None)] * 2
    assert "frozen" not in {x["status"] for x in (*found[:3], found[5])}


def test_several_recordings_at_once_give_the_same_in_order(bag, sea_video, tmp_path):
    inputs = [bag, tmp_path / "missing.bag", sea_video]
    serial, parallel = (
        helmsight(
            "replay", *inputs, "--end=1", "--csv", f"--jobs={jobs}", "--report=r.html", cwd=tmp_path
        )
        for jobs in (1, 2)
    )
    assert (parallel.returncode, parallel.stdout) == (1, serial.stdout)
    names = [row["recording"] for row in csv.DictReader(io.StringIO(parallel.stdout))]
    assert names == [str(bag)] * 11 + [str(sea_video)] * 21
    assert len(list(tmp_path.glob("r.*.html"))) == 2


def test_a_recording_is_never_taken_for_the_tables_file(bag, sea_video):
    size = sea_video.stat().st_size
    assert helmsight("replay", "--csv", sea_video, bag).returncode == 2
    assert sea_video.stat().st_size == size


def test_a_configs_cameras_are_matched_to_topics_by_name(pictures, tmp_path):
    panel, entries = Panel(), [("/bow/camera_info", 0, MAKE.camera_info(0, LENS))]
    for n in range(4):
        for topic, picture in (
            ("bow", pictures[n]),
            ("rainbow", pictures[9]),
            ("panel", panel.picture(0)),
        ):
            entries.append((f"/{topic}/image", n / 10, MAKE.jpeg(1 + n / 10, picture)))
    (tmp_path / "c.toml").write_text(
        f"""
        cameras.bow = {{ source = "csi://0", tasks = ["sealine"] }}
        cameras.panel = {{ source = "csi://1", tasks = ["gauge"], find_dials = false }}
        gauges.oil = {{ camera = "panel", box = {list(panel.dials[0].box)} }}
        outputs.bridge.port = "{tmp_path}/never"
        recording.folder = "never"
        """
    )
    bag = write_bag(tmp_path, "mcap", entries)
    found = records(
        helmsight("replay", bag, "--config=c.toml", "--json", "--video=v.mp4", cwd=tmp_path)
    )
    assert [record["source"] for record in found] == ["bow", "panel"] * 4
    assert found[-2]["pitch_deg"] == pytest.approx(attitude(0.3)[1], abs=0.2)
    assert found[-1]["value"] == pytest.approx(5, abs=0.1)
    assert not (tmp_path / "never").exists()


def test_the_roll_period_is_found_through_noise_and_gaps():
    rng = np.random.default_rng(0)
    for _ in range(30):
        period_s, amplitude, times = rng.uniform(2, 12), rng.uniform(1.5, 20), np.arange(0, 90, 0.1)
        roll = 3 + amplitude * np.sin(2 * np.pi * times / period_s) + rng.normal(0, 0.05, 900)
        roll[rng.integers(800) :][:40] = np.nan
        assert rolling(times, roll)[:2] == pytest.approx((period_s, amplitude), rel=0.07)
    assert rolling(times, rng.normal(0, 0.05, 900)) is None


def test_large_jpegs_are_decoded_smaller_but_reported_at_their_own_size(finder, tmp_path):
    picture = Voyage((1920, 1080)).view(6, -3, -25)
    path = write_bag(tmp_path, "mcap", [("/bow", 0, MAKE.jpeg(EPOCH_S, picture))])
    (first,) = open_recording(path).frames("bow", decoding=Decoding(540))
    assert (first.picture.rows, len(first.image)) == (540, 1080)
    call = "replay", path, "--hfov", HFOV_DEG, "--json"
    (reduced,) = records(helmsight(*call))
    assert records(helmsight(*call, "--video", tmp_path / "drawn.mp4")) == [reduced]
    whole = finder.find(first.image)
    angles = [reduced["roll_deg"], reduced["pitch_deg"]]
    assert angles == pytest.approx([whole.roll_deg, whole.pitch_deg], abs=0.05)
    rows = [np.polyval(curve[::-1], [100, 960, 1800]) for curve in (reduced["curve"], whole.curve)]
    assert rows[0] == pytest.approx(rows[1], abs=2)
