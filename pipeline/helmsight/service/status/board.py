"""What the page and the metrics show. Nothing is drawn or encoded until it is asked for."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from helmsight.core.clock import Clock
from helmsight.core.records.base import MapRecord, Record
from helmsight.core.status import Status
from helmsight.outputs.output import Output
from helmsight.outputs.overlay import annotated
from helmsight.outputs.pictures import jpeg
from helmsight.outputs.text import as_fields
from helmsight.service.camera_watch import CameraWatch
from helmsight.service.health import HealthBoard
from helmsight.service.scheduler import Lane
from helmsight.service.status.latest import Latest, Seen

_TREND_S = 300
_RATE_SAMPLES = 4
_PICTURE_PX = 960

State = dict[str, Any]


class StatusBoard:
    def __init__(
        self,
        notes: Sequence[str],
        health: HealthBoard,
        cameras: Sequence[CameraWatch],
        outputs: Mapping[str, Output],
        clock: Clock,
    ) -> None:
        self.lanes: Sequence[Lane] = ()
        self.recording: Mapping[str, int] = {}
        self.latest, self.health = Latest(clock), health
        self._notes, self._outputs, self._clock = notes, outputs, clock
        self._cameras = {camera.name: camera for camera in cameras}
        self._trends: dict[object, deque[float | None]] = {}
        self._counts: dict[object, deque[tuple[float, int]]] = defaultdict(
            lambda: deque(maxlen=_RATE_SAMPLES)
        )

    def each_second(self) -> None:
        """Samples the rates and the trends."""
        for counted, total in (
            *((camera, camera.frames) for camera in self._cameras.values()),
            *((lane, lane.done) for lane in self.lanes),
            *((output, output.counters().sent) for output in self._outputs.values()),
        ):
            self._counts[counted].append((self._clock.now_s(), total))
        trends: dict[object, deque[float | None]] = {}
        for record, _ in self._readings():
            key = _identity(record)
            trends[key] = self._trends.get(key, deque(maxlen=_TREND_S))
            trends[key].append(record.measurements()[0].value)
        self._trends = trends

    def _rate_hz(self, counted: object) -> float:
        counts = list(self._counts.get(counted, ()))
        elapsed_s = counts[-1][0] - counts[0][0] if counts else 0
        return (counts[-1][1] - counts[0][1]) / elapsed_s if elapsed_s else 0

    def _fresh(self, lane: Lane) -> Seen | None:
        is_lost = self._cameras[lane.job.setup.camera].is_stale(self._clock.now_s())
        return None if is_lost else self.latest.of(lane.job)

    def _readings(self) -> Iterator[tuple[Record, float | None]]:
        """The tasks' records that measure something, with their ages. An old one has no value."""
        for lane in self.lanes:
            seen = self._fresh(lane)
            for record in seen.records if seen else lane.job.blank(Status.STALE):
                if record.measurements():
                    yield record, self.latest.age_s(lane.job)

    def is_working(self) -> bool:
        """Fog and alarms do not count against it, but not having started yet does."""
        started = self.lanes and all(camera.newest for camera in self._cameras.values())
        return bool(started) and not self.health.has_fault()

    def state(self) -> State:
        readings, derived = list(self._readings()), self.latest.derived()
        cards = [self._card(*reading) for reading in readings]
        aged = [{**as_fields(record), "age_s": age_s} for record, age_s in derived]
        return {
            "working": self.is_working(),
            "troubles": self.health.troubles(),
            "notes": self._notes,
            "attitude": next((x for x in aged if x["type"] == "attitude"), None),
            "drift": [x for x in aged if x["type"] == "drift"],
            "gauges": [card for card in cards if card["type"] == "gauge"],
            "readings": [card for card in cards if card["type"] != "gauge"],
            "measurements": [
                {"key": x.key, "value": x.value, "unit": x.unit, "tags": record.tags()}
                for record, _ in (*derived, *readings)
                for x in record.measurements()
                if x.trusted and x.value is not None
            ],
            "cameras": [self._camera(camera) for camera in self._cameras.values()],
            "tasks": [self._task(lane) for lane in self.lanes],
            "recording": dict(self.recording),
            "outputs": [self._output(name, output) for name, output in self._outputs.items()],
        }

    def _card(self, record: Record, age_s: float | None) -> State:
        return {
            **as_fields(record),
            "label": record.label or record.type,
            "text": record.summary(),
            "age_s": age_s,
            "trend": list(self._trends.get(_identity(record), deque()).copy()),
            "ends": record.measurements()[0].ends,
        }

    def _camera(self, camera: CameraWatch) -> State:
        now_s = self._clock.now_s()
        return {
            "name": camera.name,
            "up": not camera.is_stale(now_s),
            "maps": list(self._maps(camera.name)),
            "rate_hz": self._rate_hz(camera),
            "age_s": camera.newest and now_s - camera.newest.clock_s,
            "frames": camera.frames,
            "late": camera.late,
            "rebuilds": camera.rebuilds,
        }

    def _task(self, lane: Lane) -> State:
        return {
            "camera": lane.job.setup.camera,
            "task": lane.job.setup.name,
            "rate_hz": self._rate_hz(lane),
            "done": lane.done,
            "dropped": lane.dropped + lane.shed,
            "failed": lane.failed,
        }

    def _output(self, name: str, output: Output) -> State:
        counters = output.counters()
        latencies = counters.latencies_s
        median, worst = np.percentile(latencies, [50, 99]).tolist() if latencies else (None, None)
        return {
            "name": name,
            "port": output.address,
            "up": output.fault is None,
            "rate_hz": self._rate_hz(output),
            "sent": counters.sent,
            "dropped": counters.dropped,
            "failed": counters.failed,
            "latency_median_s": median,
            "latency_p99_s": worst,
        }

    def _seen_by(self, camera: str) -> list[Seen]:
        own = (lane for lane in self.lanes if lane.job.setup.camera == camera)
        return [seen for lane in own if (seen := self._fresh(lane))]

    def _maps(self, camera: str) -> dict[str, MapRecord]:
        records = (record for seen in self._seen_by(camera) for record in seen.records)
        maps = {x.type: x for x in records if isinstance(x, MapRecord) and x.map is not None}
        return dict(sorted(maps.items()))

    def picture(self, index: int, map_type: str | None) -> bytes | None:
        """A JPEG of a camera's newest frame with its fresh records, or of one fresh map."""
        camera = dict(enumerate(self._cameras.values())).get(index)
        if camera is None or camera.newest is None or camera.is_stale(self._clock.now_s()):
            return None
        if map_type:
            record = self._maps(camera.name).get(map_type)
            image = record.map_picture() if record else None
            return None if image is None else jpeg(image, _PICTURE_PX)
        size = camera.newest.picture.size
        fresh = [seen for seen in self._seen_by(camera.name) if seen.frame.picture.size == size]
        frame = max((seen.frame for seen in fresh), key=lambda x: x.clock_s, default=camera.newest)
        records = [record for seen in fresh for record in seen.records]
        return jpeg(annotated(frame.image, records), _PICTURE_PX)


def _identity(record: Record) -> tuple[str, str | None, str | None]:
    return record.type, record.source, record.label
