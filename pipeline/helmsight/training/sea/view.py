"""A labelled sea photo, and new views of it with the line at any height, roll and bend."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
from numpy.polynomial import polynomial
from numpy.random import Generator

from helmsight.core.arrays import Array, Image
from helmsight.evaluation.datasets import SeaLabel
from helmsight.training.sea.regions import LAND, NOT_WATER, SKY, UNKNOWN, WATER


class Column(IntEnum):
    SEEN = 0
    ABSENT = 1
    UNSURE = 2
    """The line is hidden, or near `row`."""
    UNLABELLED = 3
    ROUGH = 4
    """The line is there, near `row`."""


@dataclass
class View:
    """A picture with its labels. `row`, `state` and `open_sea` have one entry a column."""

    image: Image
    regions: Array
    row: Array
    state: Array
    open_sea: Array
    """1 where water meets sky, 0 where it meets land, -1 where the label does not say."""

    @classmethod
    def without_line(cls, image: Image) -> "View":
        width = image.shape[1]
        regions = np.full(image.shape[:2], UNKNOWN, np.uint8)
        state = np.full(width, Column.ABSENT, np.uint8)
        return cls(image, regions, np.zeros(width), state, np.full(width, -1.0))

    def depth(self) -> Array:
        """Each pixel's distance below the line, float32 (height, width)."""
        rows = np.arange(len(self.image), dtype=np.float32)
        return rows[:, None] - self.row.astype(np.float32)


@dataclass
class Photo:
    view: View
    trend: Array
    """A smooth curve through the line, as polynomial coefficients in the column."""
    label: SeaLabel

    def has_line(self) -> bool:
        return len(self.trend) > 1


def load_photo(label: SeaLabel, longest_px: int) -> Photo:
    image = label.read()
    shrink = min(1.0, longest_px / max(image.shape))
    size = (round(image.shape[1] * shrink), round(image.shape[0] * shrink))
    scale = np.divide(size, image.shape[1::-1])
    view = View.without_line(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    mask = label.read_mask()
    if mask is not None:
        view.regions = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
        if label.water_only:
            view.regions[view.regions == UNKNOWN] = NOT_WATER
    if len(label.points) < 3:
        view.state[:] = Column.ABSENT if label.kind == "none" else Column.UNLABELLED
        return Photo(view, np.array([size[1] / 2]), label)

    x, y = ((np.array(sorted(label.points)) + 0.5) * scale - 0.5).T
    columns = np.arange(size[0])
    trend = polynomial.polyfit(x, y, 2 if np.ptp(x) > 0.7 * size[0] else 1)
    seen = np.abs(columns[:, None] - x).min(1) <= max(np.median(np.diff(x)), size[0] / 64)
    smooth = polynomial.polyval(columns, trend)
    view.row = np.where(seen, np.interp(columns, x, y), smooth)
    view.state[:] = np.where(seen, Column.SEEN, Column.UNSURE)
    depth = view.depth()
    if mask is None:
        view.regions[(depth < -1) & seen] = NOT_WATER
        view.regions[(depth > 1) & (depth < 10) & seen] = WATER
    if label.kind != "mixed":
        view.open_sea[:] = label.kind == "horizon"
    if mask is not None and not label.water_only and label.kind != "shore":
        above = (depth < -1) & (depth > -4)
        sky, land = (((view.regions == kind) & above).sum(0) for kind in (SKY, LAND))
        view.open_sea[sky > land] = 1
        view.open_sea[land > sky] = 0
    return Photo(view, trend, label)


@dataclass(frozen=True)
class Framing:
    """How a view is cut from a photo. Lengths are shares of the view's size."""

    roll_rad: float
    bend: float
    line_height: float | None
    """Where the line crosses the middle column; None keeps the photo's own composition."""
    zoom: float
    aspect: float

    @classmethod
    def random(cls, rng: Generator) -> "Framing":
        style = rng.random()
        zoom, aspect = np.exp(rng.uniform(-0.15, 0.45)), np.exp(rng.normal(0, 0.15))
        if style < 0.35:
            return cls(rng.normal(0, 0.05), rng.normal(0, 0.02), None, zoom**0.6, aspect)
        if style < 0.85:
            roll = rng.uniform(-0.55, 0.55) if rng.random() < 0.5 else rng.normal(0, 0.1)
            bend = rng.normal(0, 0.1 if rng.random() < 0.25 else 0.01)
            return cls(roll, bend, rng.uniform(0.05, 0.93), zoom, aspect)
        # A wide lens looking down from a ship's side arches the line along the top edge.
        bend, height = rng.uniform(0.03, 0.4), rng.uniform(0.0, 0.28)
        return cls(rng.normal(0, 0.12), bend, height, zoom * rng.uniform(0.55, 1), aspect)


def reframe(photo: Photo, framing: Framing, shape: tuple[int, int], rng: Generator) -> View:
    """Resample a photo. What falls outside it is mirrored in, without repeating the line."""
    source = photo.view
    source_height, source_width = source.image.shape[:2]
    across = (np.arange(shape[1], dtype=np.float32) + 0.5) / shape[1] - 0.5
    down = (np.arange(shape[0], dtype=np.float32)[:, None] + 0.5) / shape[0]
    span_x = source_width / framing.zoom * rng.choice([-1.0, 1.0])
    span_y = source_height / framing.zoom * framing.aspect
    middle = source_width / 2 + rng.uniform(-0.5, 0.5) * abs(source_width - abs(span_x))
    level = polynomial.polyval(middle, photo.trend)
    height = framing.line_height
    if height is None:
        height = level / source_height + rng.normal(0, 0.05)
    dx = across * np.float32(span_x)
    dy = (down - np.float32(height) - np.float32(4 * framing.bend) * across**2) * np.float32(span_y)
    cos, sin = np.float32(np.cos(framing.roll_rad)), np.float32(np.sin(framing.roll_rad))
    x: Array = np.float32(middle) + cos * dx - sin * dy
    y: Array = np.float32(level) + sin * dx + cos * dy

    trend = photo.trend.astype(np.float32)
    depth = y - polynomial.polyval(x, trend)
    x = _fold(x, np.float32(0), np.float32(source_width - 1))
    line = polynomial.polyval(x, trend)
    room = np.maximum(np.where(depth > 0, source_height - 1 - line, line), 1)
    reach = np.abs(depth)
    folded = np.where(reach > room, _fold(reach, 0.4 * room, room), reach)
    y = line + np.copysign(folded, depth)
    image = cv2.remap(source.image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    regions = cv2.remap(source.regions, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

    columns = np.arange(shape[1])
    upper = np.clip((depth < 0).sum(0) - 1, 0, shape[0] - 2)
    before, after = depth[upper, columns], depth[upper + 1, columns]
    origin = x[upper, columns].round().astype(int)
    wiggle = source.row[origin] - polynomial.polyval(origin, photo.trend)
    row = upper + (wiggle - before) / np.maximum(after - before, 0.05)
    state = source.state[origin]
    if photo.has_line():
        state[(row < 1.5) | (row > shape[0] - 2.5)] = Column.UNSURE
        state[(row < -2) | (row > shape[0] + 1)] = Column.ABSENT
    return View(image, regions, row, state, source.open_sea[origin])


def _fold(values: Array, low: Array | np.float32, high: Array | np.float32) -> Array:
    """Bounce values between two walls."""
    turns = (values - low) / (2 * (high - low))
    return np.asarray(low + 2 * (high - low) * np.abs(turns - np.rint(turns)), np.float32)
