"""The status board as Prometheus metrics. A value that is missing or old has no sample."""

import re
from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from helmsight.service.status.board import State

# For each table of the state: the fields that label a row, and each measured field's metric.
_TABLES = {
    "cameras": (
        {"camera": "name"},
        {
            "up": "camera_up",
            "age_s": "camera_frame_age_seconds",
            "frames": "camera_frames_total",
            "late": "camera_late_frames_total",
            "rebuilds": "camera_rebuilds_total",
        },
    ),
    "tasks": (
        {"camera": "camera", "task": "task"},
        {name: f"task_{name}_frames_total" for name in ("done", "dropped", "failed")},
    ),
    "outputs": (
        {"output": "name"},
        {
            "up": "output_up",
            "sent": "output_sent_messages_total",
            "dropped": "output_dropped_messages_total",
            "failed": "output_failures_total",
            "latency_p99_s": "output_attitude_latency_p99_seconds",
        },
    ),
    "recording": ({}, {"frames": "recorded_frames_total", "dropped": "recording_drops_total"}),
    "service": ({}, {"working": "working"}),
}
_UNIT_WORDS = {"deg": "degrees", "%": "percent"}


class _Snapshot:
    def __init__(self, state: State) -> None:
        self._state = state | {"recording": [state["recording"]], "service": [state]}

    def collect(self) -> Iterator[Metric]:
        for table, (labels, metrics) in _TABLES.items():
            for field, name in metrics.items():
                kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                family = kind(f"helmsight_{name}", name.replace("_", " "), labels=list(labels))
                for row in self._state[table]:
                    if row.get(field) is not None:
                        family.add_metric([row[key] or "" for key in labels.values()], row[field])
                yield family
        yield from self._measurements()

    def _measurements(self) -> Iterator[Metric]:
        """A unit that is not among the labels is part of the name."""
        families: dict[str, GaugeMetricFamily] = {}
        for row in self._state["measurements"]:
            unit = None if "unit" in row["tags"] else _UNIT_WORDS.get(row["unit"], row["unit"])
            name = re.sub(r"\W", "_", "_".join(filter(None, [row["key"], unit])), flags=re.ASCII)
            if name not in families:
                families[name] = GaugeMetricFamily(f"helmsight_{name}", name.replace("_", " "))
            families[name].add_sample(f"helmsight_{name}", row["tags"], row["value"])
        yield from families.values()


def metrics_text(state: State) -> bytes:
    return generate_latest(_Snapshot(state))
