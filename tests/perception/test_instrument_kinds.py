"""An instrument that is not a dial, added as its settings and one line of the table."""

from functools import partial

import cv2
import numpy as np
import pytest

from helmsight.config.vessel import load_config
from helmsight.core.frames import Frame
from helmsight.core.pictures import BgrPicture
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.panel.face_tracker import FaceTemplate
from helmsight.perception.panel.instrument import Learnt, NamedGauge
from helmsight.perception.panel.window import cut_box
from helmsight.tasks.dial import DialSettings
from helmsight.tasks.gauge_settings import GaugeSettings
from helmsight.tasks.instruments import INSTRUMENTS
from helmsight.tasks.job import Job
from helmsight.tasks.table import task_setup

from panels import DIAL, near, never_wrong, statuses, values
from support import wall

SIZE = 240, 120
LEFT, TOP, RIGHT, BOTTOM = 20, 50, 220, 74  # Of the bar's slot, in a crop of that size.
SLOT = np.array([(LEFT, TOP), (RIGHT, TOP), (RIGHT, BOTTOM), (LEFT, BOTTOM)])


class BarReader:
    """A green bar that fills a black slot from the left."""

    def __init__(self, name, full):
        self._name, self._full = name, full

    def blank(self, status):
        return GaugeReading(status=status, name=self._name, min=0, max=self._full)

    def learn(self, frame, box, *, is_lost):
        crop, to_image = cut_box(frame.image, box, SIZE, 0)
        reading = self._reading(crop, box)
        if reading.value is None:
            return Learnt(reading)
        return Learnt(reading, FaceTemplate(crop, to_image, box, changing=[SLOT]))

    def read(self, frame, face):
        return self._reading(face.crop(SIZE), face.box)

    def follows_on(self, frame, face):
        return False

    def forget_readings(self):
        pass

    def _reading(self, crop, box):
        _, green, red = crop[(TOP + BOTTOM) // 2, LEFT + 2 : RIGHT - 2].T
        if red.max() > 80:
            return self.blank(Status.COVERED)
        value = self._full * float((green > 110).mean())
        return GaugeReading(name=self._name, box=box, value=value, min=0, max=self._full)


class BarSettings(GaugeSettings):
    full: float

    def instrument(self, name, open_engine):
        return NamedGauge(partial(BarReader, name, self.full), self.box, self.image_size)


@pytest.fixture(autouse=True)
def _bars(monkeypatch):
    monkeypatch.setitem(INSTRUMENTS, "bar", BarSettings)


BOXES = {"fuel": (340, 90, 580, 210), "water": (340, 250, 580, 370), "oil": (60, 120, 280, 340)}
LABELS = ("PORT", 90, 70), ("MAIN 2", 600, 160), ("No 7", 620, 320), ("TANKS", 300, 430)
WALL = wall((840, 480), [(DIAL, 4, BOXES["oil"])], LABELS)


def bar(level):
    plate = np.full((SIZE[1], SIZE[0], 3), 215, np.uint8)
    for n in range(6):
        cv2.line(plate, (LEFT + 40 * n, 80), (LEFT + 40 * n, 88), (20, 20, 20), 2)
        cv2.putText(plate, str(2 * n), (12 + 39 * n, 108), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 0, 2)
    cv2.putText(plate, "LEVEL m3", (45, 34), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 0, 2)
    plate[TOP:BOTTOM, LEFT:RIGHT] = 20
    plate[TOP:BOTTOM, LEFT : LEFT + round(level / 10 * (RIGHT - LEFT)), 1] = 220
    return plate


def picture(fuel=3, water=7, shift=(0, 0), turn_deg=0):
    """Two identical bars, one above the other, beside a dial."""
    image = WALL.copy()
    for name, level in (("fuel", fuel), ("water", water)):
        left, top, right, bottom = BOXES[name]
        image[top:bottom, left:right] = 150 if level is None else bar(level)
    move = cv2.getRotationMatrix2D((420, 240), turn_deg, 1)
    move[:, 2] += shift
    return cv2.warpAffine(image, move, (840, 480), borderMode=cv2.BORDER_REPLICATE)


def measured(job, pictures):
    frames = (Frame("panel", BgrPicture(x), n / 5, n / 5) for n, x in enumerate(pictures))
    return [job.process(frame) for frame in frames]


def bars():
    kind = INSTRUMENTS["bar"]
    return {x: kind(camera="panel", kind="bar", box=BOXES[x], full=10) for x in ("fuel", "water")}


@pytest.fixture(params=["alone", "beside a dial"])
def watch(request, shipped):
    """Gives the two bars' readings."""
    if request.param == "alone":
        setup = task_setup("gauge", "panel", gauges=bars(), options={"find_dials": False})
        job = Job(setup, lambda name: pytest.fail(f"{name} is not needed"))
    else:
        gauges = bars() | {"oil": DialSettings(camera="panel", box=BOXES["oil"])}
        job = Job(task_setup("gauge", "panel", gauges=gauges), shipped)
    return lambda pictures: [frame[:2] for frame in measured(job, pictures)]


def test_the_config_names_the_kind(tmp_path, shipped):
    (tmp_path / "config.toml").write_text(f"""
        cameras.panel = {{ source = "csi://0", tasks = ["gauge"] }}
        gauges.fuel = {{ camera = "panel", kind = "bar", box = {list(BOXES["fuel"])}, full = 10 }}
        gauges.oil = {{ camera = "panel", box = {list(BOXES["oil"])} }}
    """)
    config = load_config(tmp_path / "config.toml")
    assert [channel.id for channel in config.channels()] == ["gauge fuel", "gauge oil"]
    (setup,) = config.setups()
    last = measured(Job(setup, shipped), [picture()] * 3)[-1]
    assert [(record.source, record.name) for record in last] == [
        ("panel", "fuel"),
        ("panel", "oil"),
    ]
    assert values(last) == near(3, 4)


def test_a_bar_is_read_as_it_moves(watch):
    levels = [3, 3, 4, 6, 9, 1]
    frames = watch([picture(fuel=level) for level in levels])
    assert list(map(values, frames)) == [near(level, 7) for level in levels]


@pytest.mark.parametrize(
    ("shift", "turn_deg"), [((9, -6), 0), ((-45, 60), 0), ((30, 20), 7), ((0, 160), 0)], ids=str
)
def test_a_bar_is_held_through_a_knock(watch, shift, turn_deg):
    """The last knock puts the upper bar in the place of the lower, which leaves the picture."""
    frames = watch([picture()] * 5 + [picture(5, 7, shift, turn_deg)] * 4)[5:]
    assert never_wrong(frames, (5, 7))
    assert frames[-1][0].value == pytest.approx(5, abs=0.15)
    assert frames[-1][1].value is not None or shift == (0, 160)


def test_a_covered_bar_takes_no_value_from_its_twin(watch):
    frames = watch([picture()] * 5 + [picture(fuel=None)] * 8 + [picture()] * 2)
    assert all(statuses(frame) == ["covered", "ok"] for frame in frames[5:13])
    assert never_wrong(frames, (3, 7))
    assert values(frames[-1]) == near(3, 7)
