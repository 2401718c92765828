"""Results as lines of text, for programs and for people."""

import json
import math
from collections.abc import Iterable
from typing import Any

from helmsight.core.results import OK, GaugeReading, Result, SeaLine


def json_line(result: Result) -> str:
    fields = {name: _tidy(name, value) for name, value in vars(result).items()}
    return json.dumps({"type": result.type, **fields}, separators=(",", ":"), allow_nan=False)


def _tidy(name: str, value: Any) -> Any:
    if isinstance(value, tuple):
        return [_tidy(name, part) for part in value]
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    return round(value, 6) if name == "time_s" else float(f"{value:.7g}")


def summary(result: Result) -> str:
    """What was measured, in a few words."""
    if result.status != OK:
        return result.status.replace("_", " ")
    if isinstance(result, GaugeReading):
        return f"{result.value:.4g} +/- {result.sd:.2g} {result.unit or ''}".rstrip()
    assert isinstance(result, SeaLine)
    angles = [
        f"{name} {angle:+.2f} +/- {sd:.2f} deg"
        for name, angle, sd in (
            ("roll", result.roll_deg, result.roll_sd_deg),
            ("pitch", result.pitch_deg, result.pitch_sd_deg),
        )
        if angle is not None
    ]
    return ", ".join([str(result.kind), *angles])


def text_line(result: Result) -> str:
    time = None if result.time_s is None else f"{result.time_s:.3f} s"
    name = result.name if isinstance(result, GaugeReading) else None
    return f"{' '.join(filter(None, [result.source, time, name]))}: {summary(result)}"


def print_records(results: Iterable[Result], *, as_json: bool) -> None:
    for result in results:
        print(json_line(result) if as_json else text_line(result), flush=True)
