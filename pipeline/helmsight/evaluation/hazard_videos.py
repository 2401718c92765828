"""A spoiled photo as a video: a named gauge is learnt while clear, and then spoiled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import cv2
import numpy as np

from helmsight.core.arrays import Image
from helmsight.core.engine import OpenEngine
from helmsight.core.frames import Frame
from helmsight.core.pictures import BgrPicture
from helmsight.core.records.base import Record
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.records.notices import Alarm
from helmsight.evaluation.gauge import WRONG_SHARE
from helmsight.evaluation.hazards import LabelledDial, Outcome, SpoiledPhoto
from helmsight.tasks.dial import DialSettings
from helmsight.tasks.job import Job
from helmsight.tasks.pipeline import Pipeline
from helmsight.tasks.table import task_setup

_RATE_HZ = 5
_CAMERA = "panel"
# The dial's first slow check, at 10 s, falls on the spoiled picture.
_CLEAR_S, _BETWEEN_S, _SPOILED_S = 8, 1, 4
_NOISE_LEVELS, _NOISE_FIELDS = 2.0, 4


@dataclass(frozen=True)
class Watched:
    """What came of the frames from the first spoiled one on."""

    readings: list[GaugeReading]
    outcomes: list[Outcome]
    alarm_cleared: bool

    @property
    def outcome(self) -> Outcome:
        """Wrong if any frame is, and right if most are."""
        if "wrong" in self.outcomes:
            return "wrong"
        return "right" if 2 * self.outcomes.count("right") > len(self.outcomes) else "no_answer"

    @property
    def is_lastingly_wrong(self) -> bool:
        """For over a second in all."""
        return self.outcomes.count("wrong") > _RATE_HZ


def watch(photo: SpoiledPhoto, open_engine: OpenEngine, spoiled_s: int = _SPOILED_S) -> Watched:
    """A hazard's spoilers come one after another."""
    between = [_BETWEEN_S] * (len(photo.steps) - 2)
    pictures = photo.steps if photo.steps[1:] else photo.steps * 2
    shots = list(zip(pictures, [_CLEAR_S - len(between), *between, spoiled_s], strict=True))
    frames = islice(play(photo.dial, shots, open_engine), shots[0][1] * _RATE_HZ, None)
    records = [record for frame in frames for record in frame]
    readings = [record for record in records if isinstance(record, GaugeReading)]
    cleared = any(isinstance(x, Alarm) and x.limit is not None and not x.active for x in records)
    return Watched(readings, list(map(photo.outcome, readings)), cleared)


def play(
    dial: LabelledDial,
    shots: Sequence[tuple[Image, int]],
    open_engine: OpenEngine,
    unit: str | None = None,
) -> Iterator[list[Record]]:
    """The records of each frame, with each picture shown for its seconds.

    The needle is just so far past the gauge's limit that only a wrong value clears the alarm.
    """
    margin = WRONG_SHARE * dial.span
    is_low = dial.value < dial.low + dial.span / 2
    gauge = DialSettings(
        camera=_CAMERA,
        box=dial.box,
        min=dial.low,
        max=dial.high,
        unit=unit,
        low=max(dial.value + margin, dial.low) if is_low else None,
        high=None if is_low else min(dial.value - margin, dial.high),
    )
    setup = task_setup("gauge", _CAMERA, gauges={"g": gauge}, options={"find_dials": False})
    pipeline, jobs = Pipeline([setup]), [Job(setup, open_engine)]
    rng = dial.rng("noise")
    pictures = (
        picture
        for image, seconds in shots
        for picture in islice(cycle(_noisy(image, rng)), seconds * _RATE_HZ)
    )
    for index, picture in enumerate(pictures):
        now_s = index / _RATE_HZ
        yield pipeline.on_frame(Frame(_CAMERA, BgrPicture(picture), now_s, now_s), jobs)


def _noisy(image: Image, rng: np.random.Generator) -> Iterator[Image]:
    """One field of noise, shifted for each picture: drawing one costs more than reading a frame."""
    noise = np.rint(_NOISE_LEVELS * rng.standard_normal(image.shape[:2], np.float32))
    field = cv2.merge([noise.astype(np.int8)] * 3)
    for shift in rng.permutation(len(image))[:_NOISE_FIELDS]:
        yield cv2.add(image, np.roll(field, shift, 0), dtype=cv2.CV_8U)
