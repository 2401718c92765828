"""The latest of everything, by reference. Nothing is drawn or encoded until it is asked for."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from helmsight.core.clock import Moment, monotonic_s
from helmsight.core.frames import Frame
from helmsight.core.results import Alarm, Attitude, Drift, GaugeReading, Mapped, Result
from helmsight.outputs.outbox import Kind
from helmsight.outputs.pictures import jpeg
from helmsight.outputs.records import record, summary
from helmsight.rendering.overlay import annotated, map_picture
from helmsight.service.camera_watch import CameraWatch
from helmsight.service.config import Config
from helmsight.service.health import HealthBoard
from helmsight.service.scheduler import Lane
from helmsight.service.wire import Wire

_TREND_S = 300
_PICTURE_PX = 960

State = dict[str, Any]


class StatusBoard:
    def __init__(
        self,
        config: Config,
        health: HealthBoard,
        cameras: Sequence[CameraWatch],
        wires: Mapping[str, Wire],
    ) -> None:
        self.lanes: Sequence[Lane] = ()
        self.recording: Mapping[str, int] = {}
        self._config, self._health, self._cameras, self._wires = config, health, cameras, wires
        self._seen: dict[tuple[str, str], tuple[Frame, Sequence[Result]]] = {}
        self._heard: dict[tuple[str, str | None], tuple[Result, float]] = {}
        self._trends: dict[str, deque[float | None]] = {}
        self._counts: dict[object, deque[tuple[float, int]]] = defaultdict(lambda: deque(maxlen=4))

    def see(self, frame: Frame, results: Sequence[Result]) -> None:
        if results:
            self._seen[frame.camera, results[0].type] = frame, results

    def hear(self, results: Sequence[Result], moment: Moment) -> None:
        for result in results:
            if isinstance(result, Attitude | Drift):
                self._heard[result.type, result.source] = result, moment.captured_s

    def count_rates(self) -> None:
        """Call this every second. It also samples the trends."""
        totals = [*((c, c.frames) for c in self._cameras), *((x, x.done) for x in self.lanes)]
        for counted, total in [*totals, *((wire, wire.sent) for wire in self._wires.values())]:
            self._counts[counted].append((monotonic_s(), total))
        trends = {}
        for key, reading, _ in self._gauges():
            trends[key] = self._trends.get(key, deque(maxlen=_TREND_S))
            trends[key].append(reading.value)
        self._trends = trends

    def _rate_hz(self, counted: object) -> float:
        counts = list(self._counts.get(counted, ()))
        return (counts[-1][1] - counts[0][1]) / (counts[-1][0] - counts[0][0]) if counts[1:] else 0

    def _fresh_s(self, camera: str, task: str) -> float:
        periods = [
            x.job.period_s for x in self.lanes if (x.job.camera, x.job.task) == (camera, task)
        ]
        usual = (Kind.ATTITUDE if task == "sealine" else Kind.VALUE).value
        return float(usual + max(periods, default=0))

    def _gauges(self) -> list[tuple[str, GaugeReading, float | None]]:
        """Each gauge's key, reading and age. An old reading has no value."""
        found = []
        for camera in self._cameras:
            frame, results = self._seen.get((camera.name, "gauge"), (None, ()))
            age_s = monotonic_s() - frame.clock_s if frame else None
            readings = [r for r in results if isinstance(r, GaugeReading) and r.label]
            stale = camera.is_stale(monotonic_s())
            if age_s is None or stale or age_s > self._fresh_s(camera.name, "gauge"):
                names = [
                    n for n, gauge in self._config.gauges.items() if gauge.camera == camera.name
                ]
                readings = [GaugeReading(name=n, source=camera.name, status="stale") for n in names]
            found += [(f"{camera.name} {reading.label}", reading, age_s) for reading in readings]
        return found

    def _recent(self, kind: type[Result], life_s: float) -> list[State]:
        return [
            {**record(result), "age_s": monotonic_s() - captured_s}
            for result, captured_s in self._heard.copy().values()
            if isinstance(result, kind) and monotonic_s() - captured_s < life_s
        ]

    def troubles(self, *, faults_only: bool = False) -> list[str]:
        return [
            f"{x.name if isinstance(x, Alarm) else x.subject}: {x.message or summary(x)}"
            for x in self._health.active()
            if not faults_only or (not isinstance(x, Alarm) and x.fault)
        ]

    def is_working(self) -> bool:
        """Fog and alarms do not count against it, but not having started yet does."""
        started = self.lanes and all(camera.newest for camera in self._cameras)
        return bool(started) and not self.troubles(faults_only=True)

    def state(self) -> State:
        now_s = monotonic_s()
        return {
            "working": self.is_working(),
            "troubles": self.troubles(),
            "notes": self._config.notes(),
            "attitude": next(iter(self._recent(Attitude, Kind.ATTITUDE.value)), None),
            "drift": self._recent(Drift, Kind.VALUE.value),
            "cameras": [
                {
                    "name": camera.name,
                    "up": not camera.is_stale(now_s),
                    "maps": list(self._maps(camera.name)),
                    "rate_hz": self._rate_hz(camera),
                    "age_s": camera.newest and now_s - camera.newest.clock_s,
                    "frames": camera.frames,
                    "late": camera.late,
                    "rebuilds": camera.rebuilds,
                }
                for camera in self._cameras
            ],
            "tasks": [
                {
                    "camera": lane.job.camera,
                    "task": lane.job.task,
                    "rate_hz": self._rate_hz(lane),
                    "done": lane.done,
                    "dropped": lane.dropped + lane.shed,
                    "failed": lane.failed,
                }
                for lane in self.lanes
            ],
            "gauges": [
                {
                    **record(reading),
                    "label": reading.label,
                    "text": summary(reading),
                    "age_s": age_s,
                    "trend": list(self._trends.get(key, deque()).copy()),
                }
                for key, reading, age_s in self._gauges()
            ],
            "recording": dict(self.recording),
            "outputs": [self._output(name, wire) for name, wire in self._wires.items()],
        }

    def _output(self, name: str, wire: Wire) -> State:
        latencies = wire.latencies_s.copy()
        median, worst = np.percentile(latencies, [50, 99]).tolist() if latencies else (None, None)
        return {
            "name": name,
            "port": wire.link.path,
            "up": wire.fault is None,
            "rate_hz": self._rate_hz(wire),
            "sent": wire.sent,
            "dropped": wire.outbox.superseded + wire.outbox.expired,
            "failed": wire.failed,
            "latency_median_s": median,
            "latency_p99_s": worst,
        }

    def _maps(self, camera: str) -> dict[str, Mapped]:
        return {
            task: results[0]
            for (name, task), (frame, results) in sorted(self._seen.copy().items())
            if name == camera
            and isinstance(results[0], Mapped)
            and monotonic_s() - frame.clock_s < self._fresh_s(name, task)
        }

    def picture(self, index: int, task: str | None) -> bytes | None:
        """A JPEG of a camera's newest frame with its fresh results, or of one task's fresh map."""
        camera = self._cameras[index] if index < len(self._cameras) else None
        if camera is None or camera.newest is None or camera.is_stale(monotonic_s()):
            return None
        if task:
            mapped = self._maps(camera.name).get(task)
            image = map_picture(mapped) if mapped else None
            return None if image is None else jpeg(image, _PICTURE_PX)
        fresh = [
            (frame, results)
            for (name, own), (frame, results) in self._seen.copy().items()
            if name == camera.name
            and frame.image.shape == camera.newest.image.shape
            and monotonic_s() - frame.clock_s < self._fresh_s(name, own)
        ]
        frame = max((frame for frame, _ in fresh), key=lambda f: f.clock_s, default=camera.newest)
        image = annotated(frame.image, [r for _, results in fresh for r in results], summary)
        return jpeg(image, _PICTURE_PX)
