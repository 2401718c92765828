"""Records as lines of text, for programs and for people."""

import dataclasses
import json
import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from helmsight.core.records.base import Record

_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


@cache
def written_fields(kind: type) -> list["dataclasses.Field[Any]"]:
    return [field for field in dataclasses.fields(kind) if field.repr]


def as_fields(record: Record) -> dict[str, Any]:
    """As its JSON object holds them."""
    return {"type": record.type, **_fields(record)}


def _fields(part: object) -> dict[str, Any]:
    kind: type = type(part)
    return {x.name: _tidy(x.name, getattr(part, x.name)) for x in written_fields(kind)}


def _tidy(name: str, value: Any) -> Any:
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return round(value, 6) if name == "time_s" else float(f"{value:.7g}")
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, np.generic):
        return _tidy(name, value.item())
    if isinstance(value, tuple):
        return [_tidy(name, part) for part in value]
    return _fields(value)


def json_text(value: object) -> str:
    return _ENCODER.encode(value)


def json_line(record: Record) -> str:
    return json_text(as_fields(record))


def text_line(record: Record) -> str:
    time = None if record.time_s is None else f"{record.time_s:.3f} s"
    return f"{' '.join(filter(None, [record.source, time, record.title]))}: {record.summary()}"


def print_records(records: Iterable[Record], *, as_json: bool) -> None:
    for record in records:
        print(json_line(record) if as_json else text_line(record), flush=True)
