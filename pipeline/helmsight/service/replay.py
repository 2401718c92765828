"""Running recorded frames through the scheduler."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence

from helmsight.core.clock import Moment, monotonic_s
from helmsight.core.errors import InputError
from helmsight.core.frames import Frame
from helmsight.core.results import Result, SeaLine
from helmsight.outputs.records import is_redundant
from helmsight.perception.sealine.fusion import Fusion
from helmsight.service.jobs import WRONG_CALIBRATION, Job
from helmsight.service.notices import Notices
from helmsight.service.scheduler import Scheduler
from helmsight.service.wire import Wire

log = logging.getLogger(__name__)

_LONGEST_PAUSE_S = 5.0  # A longer step of the timestamps is a jump, and is not waited out.
_MOST_PROBLEMS = 20


class _Pace:
    def __init__(self) -> None:
        self._clock_s: float | None = None
        self._due_s = 0.0

    def wait_for(self, clock_s: float) -> None:
        step_s = None if self._clock_s is None else clock_s - self._clock_s
        steady = step_s is not None and abs(step_s) <= _LONGEST_PAUSE_S and step_s > -0.5
        self._clock_s = clock_s
        self._due_s = self._due_s + (step_s or 0) if steady else monotonic_s()
        time.sleep(max(self._due_s - monotonic_s(), 0))


def replay(
    frames: Iterable[Frame | InputError],
    jobs: Sequence[Job],
    show: Callable[[Frame, list[Result]], None],
    wire: Wire | None = None,
    *,
    realtime: bool = False,
) -> list[str]:
    """Give `show` each frame with all its results. Returns why any frames could not be used.

    With a `wire` or `realtime`, frames are released at the recording's own pace.
    """
    results: list[Result] = []
    problems: dict[str, int] = {}
    fusion, pace = Fusion(), _Pace()
    fuses = wire or sum(job.task == "sealine" for job in jobs) > 1

    def collect(frame: Frame, found: Sequence[Result]) -> None:
        lines = [result for result in found if fuses and isinstance(result, SeaLine)]
        fused = [x for line in lines if (x := fusion.update(line, frame.clock_s))]
        results.extend([*found, *(attitude for attitude in fused if not is_redundant(attitude))])
        if wire:
            wire([*fused, *found], Moment.now())

    def note(problem: str) -> bool:
        is_new = problem not in problems
        if not is_new or len(problems) < _MOST_PROBLEMS:
            problems[problem] = problems.get(problem, 0) + 1
        return is_new

    with Scheduler(jobs, [collect, Notices()], live=False) as scheduler:
        for frame in frames:
            if isinstance(frame, InputError):
                if note(str(frame)):
                    log.error("%s", frame)
                continue
            if wire or realtime:
                pace.wait_for(frame.clock_s)
            scheduler.submit(frame)
            for result in results:
                if result.status == WRONG_CALIBRATION:
                    note(result.message or result.status)
            show(frame, results.copy())
            results.clear()
    return [text + f" ({count} times)" * (count > 1) for text, count in problems.items()]
