"""Rendered voyages whose replayed records are kept beside this file.

After a change that is meant to move a result, run this file to write them again, and say in the
commit what moved and why.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from helmsight.calibration.mount import Mount  # noqa: E402
from helmsight.rendering.dial.plain import plain_dial  # noqa: E402
from helmsight.rendering.optics import add_noise  # noqa: E402
from helmsight.rendering.voyage import HFOV_DEG, Voyage  # noqa: E402

from bags import EPOCH_S, Messages, write_bag  # noqa: E402
from support import helmsight, wall  # noqa: E402

SIZE = (640, 360)
OIL, COOLANT = plain_dial(range(0, 11, 2), "bar"), plain_dial(range(20, 121, 20), "C", dark=True)
VOLTS = plain_dial(range(8, 17), "V")
BOXES = (30, 110, 250, 330), (290, 110, 510, 330), (550, 110, 770, 330)
LABELS = (("PORT", 90, 70), ("MAIN 2", 330, 400), ("AUX", 620, 70))


def camera(name, *tasks, more=""):
    return f'[cameras.{name}]\nsource = "csi://0"\ntasks = {list(tasks)}\n{more}\n'


def grain(picture, seed):
    return add_noise(picture, np.random.default_rng(seed), 3)


def open_sea():
    """A roll, one jolt, a spell of fog, and a turn towards the coast."""
    voyage = Voyage(SIZE)
    yield camera("bow", "sealine", more=f"hfov_deg = {HFOV_DEG}\nheight_m = 2")
    for index in range(75):
        roll, pitch = voyage.attitude_deg(index / 25)
        view = voyage.view(roll + 9 * (index == 15), pitch, max(index - 45, 0) * 2 - 20)
        yield "bow", index / 25, grain(np.full_like(view, 190) if 25 <= index < 33 else view, index)


def full_hd():
    """Large enough to be decoded at half size, with the maps beside the sea-line."""
    voyage = Voyage((1920, 1080))
    yield camera("bow", "sealine", "scene", "edges", more=f"hfov_deg = {HFOV_DEG}")
    for index in range(4):
        yield "bow", index / 5, voyage.picture(index / 5)


def two_cameras():
    """They agree; then one is blind; then its mount has slipped by 10 degrees."""
    bow, beam = Voyage(SIZE), Voyage(SIZE, mount=Mount(facing_deg=90))
    lens = f"hfov_deg = {HFOV_DEG}"
    yield camera("bow", "sealine", more=lens) + camera(
        "beam", "sealine", more=f"{lens}\nmount = {{ facing_deg = 90 }}"
    )
    for index in range(30):
        yield "bow", index / 10, grain(bow.view(*bow.attitude_deg(index / 10), -25), index)
        roll, pitch = bow.attitude_deg(index / 10 + 0.03)
        view = beam.view(roll, pitch + 10 * (index >= 22), -25)
        yield "beam", index / 10 + 0.03, grain(view * (not 10 <= index < 22), index)


def _panel_config():
    return f"""{camera("panel", "gauge")}
        [gauges.oil]
        camera = "panel"
        box = {list(BOXES[0])}
        unit = "bar"
        low = 2
        high = 8
        unreadable_s = 1.5
        [gauges.coolant]
        camera = "panel"
        min = 20
        max = 120
    """


def _panel(oil, coolant, volts):
    dials = zip((OIL, COOLANT, VOLTS), (oil, coolant, volts), BOXES, strict=True)
    return wall((840, 440), list(dials), LABELS)


def engine_room():
    """At 5 Hz: oil pressure leaps down, its dial is covered, and the camera is knocked."""
    yield _panel_config()
    for index in range(60):
        picture = _panel(1.2 if 12 <= index < 40 else 5, 60 + index / 4, 12.6)
        if 20 <= index < 32:
            picture[90:350, :270] = (120, 115, 110)
        knock = np.array([[1.0, 0, 35], [0, 1, -28]]) if index >= 46 else np.eye(2, 3)
        picture = cv2.warpAffine(picture, knock, (840, 440), borderMode=cv2.BORDER_REPLICATE)
        yield "panel", index / 5, grain(picture, index)


def vibration():
    """At 25 Hz: one needle shakes about 5 bar."""
    yield _panel_config()
    pictures = [_panel(5 + swing, 80, 12.6) for swing in (0.3, -0.2, 0, -0.3, 0.2)]
    for index in range(40):
        yield "panel", index / 25, grain(pictures[index % 5], index)


VOYAGES = {x.__name__: x for x in (open_sea, full_hd, two_cameras, engine_room, vibration)}


def replayed(name, folder):
    """What `helmsight replay --json` prints."""
    config, *frames = VOYAGES[name]()
    (folder / "config.toml").write_text(config)
    make = Messages("mcap")
    entries = [(f"/{own}/image", t, make.jpeg(EPOCH_S + t, image)) for own, t, image in frames]
    bag = write_bag(folder, "mcap", entries)
    done = helmsight("replay", bag, "--config", folder / "config.toml", "--json", "--backend=onnx")
    assert done.returncode == 0, done.stderr
    return done.stdout


if __name__ == "__main__":
    for name in sys.argv[1:] or VOYAGES:
        with tempfile.TemporaryDirectory() as folder:
            (HERE / f"{name}.jsonl").write_text(replayed(name, Path(folder)))
