"""Results as lines of text, for programs and for people."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from helmsight.core.results import (
    OK,
    Alarm,
    Attitude,
    Edges,
    GaugeReading,
    Obstacle,
    Result,
    ScaleReading,
    Scene,
    SeaLine,
)

_PICTURES = ("drawing", "map")
_PARTS = (ScaleReading, Obstacle)
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


def json_line(result: Result) -> str:
    return json_text(record(result))


def json_text(fields: dict[str, Any]) -> str:
    return _ENCODER.encode(fields)


def is_redundant(result: Result) -> bool:
    """One camera's attitude says nothing that its sea-line record does not."""
    return isinstance(result, Attitude) and len(result.cameras) < 2


def record(result: Result) -> dict[str, Any]:
    return {"type": result.type, **_fields(result)}


def _fields(part: Result | ScaleReading | Obstacle) -> dict[str, Any]:
    return {name: _tidy(name, value) for name, value in vars(part).items() if name not in _PICTURES}


def _tidy(name: str, value: Any) -> Any:
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return round(value, 6) if name == "time_s" else float(f"{value:.7g}")
    if isinstance(value, tuple):
        return [_tidy(name, part) for part in value]
    return _fields(value) if isinstance(value, _PARTS) else value


def summary(result: Result) -> str:
    """What was measured, in a few words."""
    if isinstance(result, GaugeReading):
        others = [f"({_amount(other.value, other.unit)})" for other in result.other_scales]
        return " ".join([_gauge_summary(result), *others])
    if isinstance(result, Alarm):
        detail = result.cause if result.value is None else _amount(result.value, result.unit)
        state = "alarm" if result.active else "cleared"
        return ", ".join(filter(None, [f"{result.alarm} {state}", detail])).replace("_", " ")
    if result.status != OK:
        return result.status.replace("_", " ")
    if isinstance(result, Edges):
        return f"{result.strong:.1%} strong edges"
    if isinstance(result, Scene) and result.water is not None:
        bearings = [f"{x.bearing_deg:+.0f}" for x in result.obstacles if x.bearing_deg is not None]
        places = f" at {', '.join(bearings)} deg" * bool(bearings)
        return f"{result.water:.0%} water, obstacles: {len(result.obstacles)}{places}"
    if not isinstance(result, SeaLine):
        return OK
    angles = [
        f"{name} {angle:+.2f} +/- {sd:.2f} deg"
        for name, angle, sd in (
            ("roll", result.roll_deg, result.roll_sd_deg),
            ("pitch", result.pitch_deg, result.pitch_sd_deg),
        )
        if angle is not None
    ]
    return ", ".join([str(result.kind), *angles])


def _amount(value: float, unit: str | None = None, digits: int = 4) -> str:
    number = np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
    return f"{number} {unit}" if unit else number


def _gauge_summary(reading: GaugeReading) -> str:
    if reading.value is not None:
        return f"{_amount(reading.value)} +/- {_amount(reading.sd or 0, reading.unit, 2)}"
    fraction = "" if reading.fraction is None else f", {reading.fraction:.0%} of span"
    return reading.status.replace("_", " ") + fraction


def text_line(result: Result) -> str:
    time = None if result.time_s is None else f"{result.time_s:.3f} s"
    name = result.name if isinstance(result, Alarm) else None
    if isinstance(result, GaugeReading):
        place = result.box and "[{:.0f},{:.0f},{:.0f},{:.0f}]".format(*result.box)
        name = result.label or place
    return f"{' '.join(filter(None, [result.source, time, name]))}: {summary(result)}"


def print_records(results: Iterable[Result], *, as_json: bool) -> None:
    for result in results:
        print(json_line(result) if as_json else text_line(result), flush=True)
