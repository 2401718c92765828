"""What the benchmark is run on. All of it is rendered, unless a video is given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Image
from helmsight.core.engine import OpenEngine
from helmsight.core.frames import Frame
from helmsight.core.pictures import BgrPicture
from helmsight.core.records.base import Record
from helmsight.core.status import Status
from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG, Voyage
from helmsight.sources.recordings import open_recording
from helmsight.tasks.dial import dial_gauges
from helmsight.tasks.job import Job
from helmsight.tasks.table import task_setup

FPS = 25
JPEG_QUALITY = 90
FULL_HD = (1920, 1080)
SIZES = {"480p": (854, 480), "1080p": FULL_HD, "4K": (3840, 2160)}
_DIALS_ACROSS = 6


def sea_frames(
    video: Path | None, size: tuple[int, int] = FULL_HD, step_s: float = 0.4, most: int = 16
) -> list[Image]:
    if video is None:
        voyage = Voyage(size)
        return [voyage.picture(step_s * index) for index in range(most)]
    frames = islice(open_recording(video).whole_frames(), most)
    return [cv2.resize(frame.image, size) for frame in frames]


@cache
def _lone_dials(time_s: float) -> list[Image]:
    panel = Panel()
    return np.split(panel.picture(time_s), len(panel.dials), 1)


def there_and_back(pictures: list[Image]) -> list[Image]:
    """A run that loops with no jump, and shows no picture twice running."""
    return pictures + pictures[-2:0:-1]


def dial_photos(size: tuple[int, int] = FULL_HD) -> list[Image]:
    """One dial in each, 400 px across at 1080p."""
    dials = [cv2.resize(dial, (500, 484)) for time_s in range(3) for dial in _lone_dials(time_s)]
    framed = [cv2.copyMakeBorder(x, 300, 296, 900, 520, cv2.BORDER_REPLICATE) for x in dials]
    return [cv2.resize(photo, size) for photo in framed]


def dial_wall(dials: int, time_s: float) -> tuple[Image, list[DialSetup]]:
    """Dials of 256 px in rows, with their boxes and ranges."""
    cells, kinds = _lone_dials(time_s), Panel().dials
    height, width = cells[0].shape[:2]
    rows, columns = -(-dials // _DIALS_ACROSS), min(dials, _DIALS_ACROSS)
    wall, setups = np.full((rows * height, columns * width, 3), cells[0][0, 0]), []
    for index in range(dials):
        (row, column), kind = divmod(index, columns), index % len(kinds)
        wall[row * height :, column * width :][:height, :width] = cells[kind]
        shift = ((column - kind) * width, row * height) * 2
        box = tuple(np.add(kinds[kind].box or (), shift).tolist())
        setups.append(replace(kinds[kind], name=f"g{index}", box=box))
    return wall, setups


def dial_video(dials: int, shake_px: float = 0) -> list[Image]:
    """Moving needles, there and back. It is long enough to hold each dial's slow checks."""
    rng, there = np.random.default_rng(0), []
    for index in range(2 * FPS):
        wall = dial_wall(dials, index / FPS)[0]
        shift = np.column_stack([np.eye(2), rng.uniform(-shake_px, shake_px, 2)])
        there.append(cv2.warpAffine(wall, shift, wall.shape[1::-1], None, 1, cv2.BORDER_REPLICATE))
    return there_and_back(there)


def sea_job(task: str, open_engine: OpenEngine) -> Job:
    return Job(task_setup(task, "bench", geometry=Camera(hfov_deg=HFOV_DEG)), open_engine)


def gauge_job(open_engine: OpenEngine, dials: Sequence[DialSetup] = ()) -> Job:
    """Of those dials alone; with none, of all that it finds."""
    gauges, options = dial_gauges("bench", dials), {"find_dials": not dials}
    return Job(task_setup("gauge", "bench", gauges=gauges, options=options), open_engine)


class Player:
    """Gives pictures to a job as a camera would."""

    def __init__(self, job: Job, pictures: Sequence[Image], step_s: float = 1 / FPS) -> None:
        self._job, self._clock = job, count(0, step_s)
        self._last: dict[int, list[Record]] = {}
        self.calls = [self._call(index, picture) for index, picture in enumerate(pictures)]

    def _call(self, index: int, picture: Image) -> Callable[[], None]:
        def show() -> None:
            now_s = next(self._clock)
            self._last[index] = self._job.process(Frame("bench", BgrPicture(picture), now_s, now_s))

        return show

    def play(self) -> None:
        for call in self.calls:
            call()

    def answers(self) -> list[bool]:
        """Of the latest pass."""
        return [result.status == Status.OK for results in self._last.values() for result in results]
