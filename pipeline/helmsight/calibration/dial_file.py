"""Dial files: a dial's box and its marks, as TOML that a person can correct."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from helmsight.calibration.dial import DialSetup, Landmark, MarkTable
from helmsight.core.arrays import Box
from helmsight.core.errors import ConfigError, blaming
from helmsight.core.settings import Settings, Versioned, load_toml
from helmsight.core.units import parse_unit

_Angle = Annotated[float, Field(ge=-540, le=540)]


class FileMark(Settings):
    angle_deg: _Angle
    value: float | None = None
    label: str | None = None
    """What is printed there. It is for people only."""


class DialFile(Versioned):
    image_size: tuple[PositiveInt, PositiveInt] | None = None
    box: Box | None = None
    unit: str | None = None
    marks: Annotated[list[FileMark], Field(max_length=400)]
    landmarks: Annotated[list[tuple[str, _Angle]], Field(max_length=400)] = []


def dial_setup(
    box: Sequence[float] | None,
    low: float | None,
    high: float | None,
    unit: str | None,
    file: Path | None,
) -> DialSetup:
    """What is given beside a dial file takes the place of the file's box and unit."""
    corners: Any = None if box is None else tuple(map(float, box))
    if file is None:
        return DialSetup(None, corners, low, high, unit)
    if low is not None or high is not None:
        raise ConfigError("The dial file holds the range. Leave out min and max, or the file.")
    setup = _load(file)
    if unit and setup.unit and (parse_unit(unit) or unit) != (parse_unit(setup.unit) or setup.unit):
        raise ConfigError(f"{file} is in {setup.unit}, not {unit}. Leave out the unit.")
    setup = replace(setup, unit=unit or setup.unit)
    return replace(setup, box=corners, image_size=None) if corners else setup


def _load(path: Path) -> DialSetup:
    file = load_toml(path, DialFile)
    marks = [(math.radians(m.angle_deg), m.value) for m in file.marks if m.value is not None]
    seen = [Landmark(name, math.radians(angle)) for name, angle in file.landmarks]
    with blaming(str(path)):
        table = MarkTable(tuple(marks), tuple(seen))
        values = [value for _, value in marks]
        return DialSetup(
            None, file.box, min(values), max(values), file.unit, file.image_size, table
        )
