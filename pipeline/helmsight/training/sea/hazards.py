"""What the labelled photos lack: large ships, low coasts, night, fog and the vessel's own hull."""

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array, Image
from helmsight.rendering import optics
from helmsight.training.sea.regions import LAND, SKY, UNKNOWN, WATER
from helmsight.training.sea.view import Column, View


def _cover(view: View, outline: Array, texture: Image) -> None:
    opacity = np.zeros(view.regions.shape, np.uint8)
    cv2.fillPoly(opacity, [(outline * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
    view.image = optics.blend(view.image, texture, opacity / np.float32(255))
    covered = opacity > 127
    view.regions[covered] = LAND
    depth = view.depth()
    view.state[(covered & (np.abs(depth) < 3)).any(0) & (view.state != Column.ABSENT)] = (
        Column.UNSURE
    )
    hidden = (covered & (np.abs(depth) < 4)).sum(0) >= 7
    view.state[hidden & (view.state != Column.UNLABELLED)] = Column.ABSENT


def add_ship(view: View, rng: Generator, texture: Image) -> None:
    """A hull and its stepped upperworks, with a waterline of its own below the sea-line."""
    height, width = view.regions.shape
    length = width * rng.uniform(0.08, 0.8)
    left = rng.uniform(-0.3 * length, width - 0.7 * length)
    steps = np.sort(rng.random(2 * rng.integers(1, 6)))
    along = np.concatenate([[0.06, 0], np.repeat(steps, 2), [1, 0.95]])
    deck = rng.uniform(0.07, 0.25)
    tops = deck + rng.exponential(0.1, len(steps) + 1) * (rng.random(len(steps) + 1) < 0.7)
    rise = np.concatenate([[0], np.repeat(tops, 2), [0]]) * length
    x = left + along * length
    ends = np.interp([left, left + length], np.arange(width), view.row)
    draught = rng.uniform(0.1, 0.9) * deck * length * np.array([1, rng.uniform(0.5, 1.8)])
    waterline = np.interp(along, [0, 1], ends + draught)
    if rng.random() < 0.6:
        rows = np.arange(height)[:, None] - np.interp(np.arange(width), x[[0, -1]], ends + draught)
        paint = (rows > -deck * length * rng.uniform(0.3, 1)) * rng.uniform(0.6, 0.95)
        texture = optics.blend(texture, optics.tint(rng, 0, 200, 40), paint)
    _cover(view, np.column_stack([x, waterline - rise]), texture)


def add_structure(view: View, rng: Generator, texture: Image) -> None:
    """A bow, a ship's side, a quay or a stanchion reaching in from the frame's edge."""
    style = rng.random()
    if style < 0.35:
        tip = rng.uniform([0.2, 0.5], [0.8, 0.9])
        outline = [(tip[0] - rng.uniform(0.2, 0.9), 1), tip, (tip[0] + rng.uniform(0.2, 0.9), 1)]
    elif style < 0.8:
        top, foot = rng.uniform(-0.1, 0.45), rng.uniform(0, 0.7)
        outline = [(0, rng.uniform(-0.4, 0.3)), (top, rng.uniform(-0.1, 0.3)), (foot, 1), (0, 1)]
    else:
        top, foot, girth = rng.random(), rng.random(), rng.uniform(0.01, 0.08)
        outline = [(top, 0), (top + girth, 0), (foot + girth, 1), (foot, 1)]
    corners = np.array(outline, float)
    if rng.random() < 0.5:
        corners[:, 0] = 1 - corners[:, 0]
    plain = optics.flat(texture.shape, optics.tint(rng, 10, 230, 25))
    share = rng.uniform(0.15, 1)
    paint = cv2.addWeighted(texture, share, plain, 1 - share, 0)
    _cover(view, corners * view.regions.shape[::-1], paint)


def add_coast(view: View, rng: Generator, texture: Image) -> None:
    """Hazy hills or a low coast on part or all of the line."""
    shape = view.regions.shape
    profile = optics.smooth_field(rng, (1, shape[1]), 1, int(rng.integers(2, 7)))[0]
    profile = profile * 0.45 + rng.uniform(-0.1, 1.3)
    profile += rng.uniform(0.01, 0.1) * optics.smooth_field(rng, (1, shape[1]), 1, 50)[0]
    rise = np.maximum(profile, 0) * np.exp(rng.uniform(0.8, 3.0))
    depth = view.depth()
    land = np.clip(depth + rise + 0.5, 0, 1) * np.clip(0.5 - depth, 0, 1) * np.minimum(rise, 1)
    # Distant land is often just the water's colour, so that only its skyline stands out.
    near = ((depth > 0) & (depth < 8)).astype(np.uint8)
    colour = np.array(cv2.mean(view.image, near)[:3]) * rng.uniform(0.65, 1.1)
    haze = optics.flat(texture.shape, colour if rng.random() < 0.5 else optics.tint(rng, 20, 110))
    detail = rng.uniform(0.04, 0.35)
    paint = cv2.addWeighted(texture, detail, haze, 1 - detail, 0)
    view.image = optics.blend(view.image, paint, land * rng.uniform(0.5, 1))
    view.regions[land > 0.5] = LAND
    view.open_sea[rise > 0.3] = -1
    view.open_sea[rise > 1.5] = 0


def add_calm(view: View, rng: Generator) -> None:
    """Still water, which mirrors the shore."""
    depth = view.depth()
    height, width = depth.shape
    ripple = optics.smooth_field(rng, depth.shape, height // 2, 6) * np.float32(rng.uniform(0, 1.5))
    x = np.arange(width, dtype=np.float32) + ripple
    y = view.row.astype(np.float32) - depth * np.float32(rng.uniform(0.8, 1.6))
    mirror = cv2.remap(view.image, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    mirror = cv2.convertScaleAbs(cv2.blur(mirror, (3, 3)), alpha=rng.uniform(0.7, 1))
    opacity = np.clip(depth - rng.uniform(0, 3), 0, 1) * (view.regions == WATER)
    view.image = optics.blend(view.image, mirror, opacity * rng.uniform(0.35, 0.8))


def add_fog(view: View, rng: Generator, *, dense: bool) -> None:
    """Fog is thickest where the water is farthest. Dense fog removes the line."""
    depth = view.depth()
    far = np.exp(-((np.maximum(depth - (8 if dense else 0), 0) / rng.uniform(20, 70)) ** 2))
    near = rng.uniform(0.1, 0.9 if dense else 0.4)
    opacity = near + ((1.0 if dense else rng.uniform(0.45, 0.8)) - near) * far
    view.image = optics.blend(view.image, optics.tint(rng, 110, 230, 5), opacity)
    if dense:
        view.state[:] = Column.ABSENT
        view.regions[:] = UNKNOWN


def add_night(view: View, rng: Generator) -> None:
    """Darkness, with lamps on the shore and their streaks on the water."""
    height, width = view.regions.shape
    gain = np.exp(rng.uniform(-2.0, -0.7) + rng.normal(0, 0.15, 3))
    dark = cv2.transform(view.image, np.diag(gain))
    lamps, streaks = np.zeros_like(dark), np.zeros_like(dark)
    ashore = np.flatnonzero((view.open_sea == 0) & (view.state != Column.ABSENT))
    for x in rng.choice(ashore, rng.integers(0, 45)) if len(ashore) else ():
        colour = (rng.uniform([60, 150, 210], 255) * rng.uniform(0.4, 1)).tolist()
        y = int(np.clip(view.row[x], -height, height))
        cv2.circle(lamps, (x, y - 1 - int(rng.exponential(4))), int(rng.random() < 0.3), colour, -1)
        if rng.random() < 0.5:
            cv2.line(streaks, (x, y + 2), (x, y + 3 + int(rng.exponential(18))), colour)
    ripple = np.clip(
        0.3 + 0.2 * optics.smooth_field(rng, dark.shape, height // 2, width // 8), 0, 1
    )
    streaks = optics.blend(np.zeros_like(dark), cv2.GaussianBlur(streaks, (5, 5), 0), ripple * 1.0)
    glow = cv2.addWeighted(lamps, 0.7, cv2.GaussianBlur(lamps, (0, 0), 1.5), 1.5, 0)
    view.image = cv2.add(cv2.add(dark, glow), streaks)


def add_border(view: View, rng: Generator) -> None:
    """Black corners, from a lens's image circle or a picture that was turned."""
    height, width = view.regions.shape
    x = np.linspace(-1, 1, width, dtype=np.float32)
    y = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    if rng.random() < 0.4:
        outside = x**2 + y**2 * rng.uniform(0.3, 1) > rng.uniform(0.8, 1.3)
    else:
        turn, lift = rng.normal(0, 0.3), rng.normal(0, 0.2)
        outside = (np.abs(y + turn * x + lift) > 1) | (np.abs(x - 0.3 * turn * y) > 1)
    view.image[outside] = 0
    view.regions[outside] = UNKNOWN
    view.state[(outside & (np.abs(view.depth()) < 2)).any(0)] = Column.ABSENT


def blank(rng: Generator, shape: tuple[int, int]) -> Image:
    """A covered lens, darkness, an even glow or static."""
    base = optics.tint(rng, 0, 255 if rng.random() < 0.6 else 25, 12)
    shade = optics.smooth_field(rng, shape, int(rng.integers(2, 6)), int(rng.integers(1, 5)))
    opacity = np.clip(0.5 + 0.3 * shade, 0, 1) * rng.random()
    image = optics.blend(optics.flat(shape, base), optics.tint(rng, 0, 255, 12), opacity)
    return optics.add_noise(image, rng, rng.exponential(20) * (rng.random() < 0.5))


def plain_sea(rng: Generator, shape: tuple[int, int]) -> View:
    """Calm water under an empty sky: two shaded colours and an exact line."""
    view = View.without_line(optics.flat(shape, optics.tint(rng, 130, 235) + rng.random() * _BLUE))
    x = np.linspace(-1, 1, shape[1])
    view.row = shape[0] * (rng.uniform(0.1, 0.9) + rng.normal(0, 0.18) * x)
    view.row += shape[0] * rng.normal(0, 0.1) * x**2 * (rng.random() < 0.3)
    view.state[:] = np.where((view.row > 2) & (view.row < shape[0] - 3), Column.SEEN, Column.UNSURE)
    view.open_sea[:] = 1
    depth = view.depth()
    zenith = np.clip(-depth / shape[0] * rng.random(), 0, 1)
    sky = optics.blend(view.image, optics.tint(rng, 90, 220) + _BLUE, zenith)
    waves = optics.smooth_field(rng, shape, int(rng.integers(30, 160)), int(rng.integers(8, 120)))
    water = optics.flat(shape, optics.tint(rng, 30, 115) + rng.random() * _BLUE)
    water = optics.blend(water, sky, np.clip(0.15 + waves * rng.uniform(0, 0.12), 0, 1))
    view.image = optics.blend(sky, water, np.clip(depth + 0.5, 0, 1))
    view.regions[:] = np.where(depth > 0, WATER, SKY)
    return view


_BLUE = np.array([40.0, 0.0, -45.0])
