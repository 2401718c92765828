"""Running recorded frames through the scheduler."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from helmsight.core.clock import Moment, monotonic_s
from helmsight.core.errors import ConfigError, InputError
from helmsight.core.frames import Frame
from helmsight.core.results import Result, SeaLine
from helmsight.core.settings import suggest
from helmsight.perception.sealine.fusion import Fusion
from helmsight.service.config import Config
from helmsight.service.jobs import WRONG_CALIBRATION, Job
from helmsight.service.notices import Notices
from helmsight.service.scheduler import Scheduler
from helmsight.service.wire import Wire

log = logging.getLogger(__name__)


def replay(
    frames: Iterable[Frame | InputError],
    jobs: Sequence[Job],
    show: Callable[[Frame, list[Result]], None],
    wire: Wire | None = None,
) -> bool:
    """Give `show` each frame with all its results. Returns whether every frame could be used.

    With a `wire`, frames are released at the recording's own pace.
    """
    results: list[Result] = []
    fusion, complete = Fusion(), True
    offset_s: float | None = None

    def collect(frame: Frame, found: Sequence[Result]) -> None:
        results.extend(found)
        if wire:
            lines = [result for result in found if isinstance(result, SeaLine)]
            fused = [x for line in lines if (x := fusion.update(line, frame.clock_s))]
            wire([*fused, *found], Moment.now())

    with Scheduler(jobs, [collect, Notices()], live=False) as scheduler:
        for frame in frames:
            if isinstance(frame, InputError):
                log.error("%s", frame)
                complete = False
                continue
            if wire:
                offset_s = monotonic_s() - frame.clock_s if offset_s is None else offset_s
                time.sleep(max(frame.clock_s + offset_s - monotonic_s(), 0))
            scheduler.submit(frame)
            complete &= all(result.status != WRONG_CALIBRATION for result in results)
            show(frame, results.copy())
            results.clear()
    return complete


def recorded_camera(config: Config, recording: Path, topic: str | None) -> str:
    """Which of the config's cameras made a video or an image folder."""
    names = list(config.cameras)
    if topic is not None:
        if topic not in names:
            raise ConfigError(f"The config has no camera {topic!r}. {suggest(topic, names)}")
        return topic
    files = {name: camera.camera_source().file for name, camera in config.cameras.items()}
    playing = [
        name for name, file in files.items() if file and file.resolve() == recording.resolve()
    ]
    for matches in (names, playing, [name for name in names if name == recording.stem]):
        if len(matches) == 1:
            return matches[0]
    raise ConfigError(
        f"Which camera recorded {recording}? Give --topic with one of: {', '.join(names)}."
    )
