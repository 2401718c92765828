"""Rendered inputs with known answers, and ways to call Helmsight as a user does."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pynmea2
from PIL import Image

from helmsight.core.clock import Clock
from helmsight.core.records.attitude import AXES
from helmsight.core.records.base import Channel
from helmsight.core.records.gauge import gauge_channel
from helmsight.outputs.output import OutputContext
from helmsight.outputs.video import VideoFileWriter
from helmsight.rendering.dial.shot import Pose, paint_dial
from helmsight.rendering.optics import add_noise, flat

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
COMMAND = [sys.executable, "-m", "helmsight"]
BOX = (40, 40, 360, 360)


class FakeClock(Clock):
    """It stands still until something sleeps."""

    def __init__(self, unix_s=1_800_000_000.0):
        self.at_s, self._epoch_s = 100.0, unix_s - 100

    def now_s(self):
        return self.at_s

    def unix_s(self):
        return self._epoch_s + self.at_s

    def sleep(self, seconds):
        self.at_s += seconds


def offering(*gauges, **channel):
    """The context of an output on a boat with attitude and these gauges."""
    named = [Channel(gauge_channel(name), name, **channel) for name in gauges]
    return OutputContext("bridge", [*(Channel(axis, axis, "deg") for axis in AXES), *named])


def helmsight(*arguments, cwd=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, cwd=cwd
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def records(done):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in done.stdout.splitlines()]


def transducers(line):
    """An XDR sentence, decoded by an independent parser, as {name: (type, value, unit)}."""
    assert len(line) <= 82
    assert line.endswith(b"\r\n")
    message = pynmea2.parse(line.decode("ascii"), check=True)
    assert message.sentence_type == "XDR"
    found = map(message.get_transducer, range(message.num_transducers))
    return {t.id: (t.type, float(t.value), t.units) for t in found}


def write_video(path, pictures, fps):
    with closing(VideoFileWriter(path, fps)) as video:
        for picture in pictures:
            video.write(picture)
    return path


def photograph(dial, value, **pose):
    """A 400 px picture of the dial in BOX. With no value it has no needle."""
    return wall((400, 400), [(dial, value, BOX)], **pose)


def wall(size, dials, labels=(), **pose):
    """A picture of (dial, value, box) triples, and of (text, x, y) labels."""
    pose = Pose(**pose)
    canvas = flat((2 * size[1], 2 * size[0]), np.array([120, 115, 110]))
    for text, x, y in labels:
        cv2.putText(canvas, text, (2 * x, 2 * y), cv2.FONT_HERSHEY_SIMPLEX, 2, (235, 235, 235), 4)
    for dial, value, box in dials:
        angle = None if value is None else dial.angle_of(value)
        paint_dial(canvas, dial, angle, pose, pose.homography(dial, 2.0 * np.array(box)))
    image = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
    return add_noise(image, np.random.default_rng(0), 2)


def write_segmented(folder):
    """A disc on a plain ground, as two people segmented it."""
    regions = cv2.circle(np.ones((120, 160), np.uint8), (80, 60), 35, 2, -1)
    picture = np.array([(0, 0, 0), (60, 70, 50), (120, 190, 220)], np.uint8)[regions]
    for name, image in (("images", picture), ("segments", np.vstack([regions, 9 - regions]))):
        (folder / name).mkdir()
        cv2.imwrite(str(folder / name / "a.png"), image)


def write_voc(folder, picture, sky=2):
    """A level sea, whose mask has a palette."""
    for name in ("JPEGImages", "SegmentationClass"):
        (folder / name).mkdir()
    cv2.imwrite(str(folder / "JPEGImages" / "a.jpg"), picture)
    classes = np.ones(picture.shape[:2], np.uint8)
    classes[: len(classes) // 2] = sky
    mask = Image.fromarray(classes)
    mask.putpalette(np.random.default_rng(0).bytes(768))
    mask.save(folder / "SegmentationClass" / "a.png")
