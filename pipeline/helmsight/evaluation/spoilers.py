"""Ways to spoil a photo of a dial. They share no code with the renderer that the nets learn on."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Box, Image

_ELSEWHERE = 0.15  # Of the scale, from the needle: what is read there instead is plainly wrong.
_FINE = 3  # Shapes are drawn this much larger, for smooth edges.
_WHITE = (255, 255, 255)


@dataclass(frozen=True)
class Target:
    """Where a dial's parts lie in its photo."""

    box: Box
    pivot: Array
    tip: Array
    arc: Array
    """Points (count, 2) at even steps along the scale."""
    stranger: Image | None
    """Another dial, cut to its box."""

    @property
    def radius_px(self) -> float:
        return float(np.linalg.norm(self.tip - self.pivot))

    def toward(self, point: Array, along: Array | float, across: Array | float = 0.0) -> Array:
        """Points in the frame in which the pivot is (0, 0), and `point` is (1, 0)."""
        x, y = point - self.pivot
        places = np.stack(np.broadcast_arrays(along, across), -1)
        return np.asarray(self.pivot + places @ np.array([[x, y], [-y, x]]))

    def elsewhere(self, rng: np.random.Generator) -> Array:
        """A point of the scale that is well away from the needle."""
        steps = np.arange(len(self.arc)) - np.linalg.norm(self.arc - self.tip, axis=1).argmin()
        apart = np.minimum(abs(steps), len(steps) - abs(steps)) > _ELSEWHERE * len(steps)
        return np.asarray(rng.choice(self.arc[apart]))


Spoiler = Callable[[Image, Target, np.random.Generator], Image]


def glare(image: Image, dial: Target, rng: np.random.Generator) -> Image:
    """A burnt-out spot on the needle's outer part."""
    x, y = dial.toward(dial.tip, rng.uniform(0.6, 0.85), rng.uniform(-0.08, 0.08))
    rows, columns = np.ogrid[: len(image), : image.shape[1]]
    width_px = rng.uniform(0.32, 0.48) * dial.radius_px
    glow = 1.8 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / width_px**2)
    return _mixed(image, _WHITE, glow.clip(0, 1))


def rag(image: Image, dial: Target, rng: np.random.Generator) -> Image:
    """Creased cloth over the needle's tip."""
    turns = np.linspace(0, 2 * np.pi, 11)[:-1]
    reach = rng.uniform(0.4, 0.55) * rng.uniform(0.8, 1.15, len(turns))
    outline = dial.toward(dial.tip, 0.9 + reach * np.cos(turns), reach * np.sin(turns))
    creases = cv2.resize(rng.uniform(0.7, 1.1, (30, 12)), image.shape[1::-1], None, 0, 0, 2)
    cloth = creases[..., None] * (rng.uniform(50, 200) + rng.uniform(-35, 35, 3))
    return _mixed(image, cloth, _shape(image, outline))


def cable(image: Image, dial: Target, rng: np.random.Generator) -> Image:
    """A dark lead that hangs across the hub, and on past the bezel."""
    along = np.linspace(-3, 3, 40)
    across = rng.uniform(-0.04, 0.04) + rng.uniform(-0.04, 0.04) * along**2
    outline = _strip(dial, dial.elsewhere(rng), along, across, rng.uniform(0.03, 0.06))
    return _mixed(image, np.full(3, rng.uniform(15, 60)), _shape(image, outline))


def streak(image: Image, dial: Target, rng: np.random.Generator) -> Image:
    """A strip light's reflection, anywhere across the glass."""
    along, across = np.array([-1.1, 1.1]), rng.uniform(-0.6, 0.6)
    outline = _strip(dial, dial.elsewhere(rng), along, across, rng.uniform(0.04, 0.14))
    return _mixed(image, _WHITE, _shape(image, outline, 0.015 * dial.radius_px))


def radial_streak(image: Image, dial: Target, rng: np.random.Generator) -> Image:
    """A thin reflection that runs from the hub to the scale, as a needle does."""
    along = np.array([rng.uniform(-0.2, 0.15), rng.uniform(0.95, 1.1)])
    outline = _strip(dial, dial.elsewhere(rng), along, 0.0, rng.uniform(0.025, 0.05))
    return _mixed(image, _WHITE, _shape(image, outline, 0.006 * dial.radius_px))


def tape(image: Image, dial: Target, rng: np.random.Generator) -> Image:
    """A red strip on the glass that marks a limit."""
    along = np.array([rng.uniform(0.35, 0.7), rng.uniform(1.1, 1.3)])
    outline = _strip(dial, dial.elsewhere(rng), along, 0.0, rng.uniform(0.04, 0.09))
    return _mixed(image, _red(rng), _shape(image, outline))


def drag_pointer(image: Image, dial: Target, rng: np.random.Generator) -> Image:
    """A second, red pointer on the same pivot."""
    along = np.array([-rng.uniform(0.05, 0.25), rng.uniform(0.9, 1.02)])
    widths = np.array([rng.uniform(0.04, 0.08), 0.015])
    outline = _strip(dial, dial.elsewhere(rng), along, 0.0, widths)
    return _mixed(image, _red(rng), _shape(image, outline))


def blur(image: Image, dial: Target, rng: np.random.Generator) -> Image:
    """A lens out of focus, or misted."""
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.015, 0.04) * dial.radius_px)


def mirror(image: Image, dial: Target, _: np.random.Generator) -> Image:
    """Left for right, about the middle of the box, so that the dial stays in it."""
    flip = np.array([[-1, 0, dial.box[0] + dial.box[2] - 1], [0, 1, 0]], float)
    return cv2.warpAffine(image, flip, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def another_dial(image: Image, dial: Target, _: np.random.Generator) -> Image:
    assert dial.stranger is not None
    swapped = image.copy()
    place = inside(swapped, dial.box)
    place[:] = cv2.resize(dial.stranger, place.shape[1::-1], interpolation=cv2.INTER_AREA)
    return swapped


def inside(image: Image, box: Box) -> Image:
    """A view of the part of the picture that is in the box."""
    left, top, right, bottom = (max(round(side), 0) for side in box)
    return image[top:bottom, left:right]


def _red(rng: np.random.Generator) -> Array:
    return rng.uniform((15, 15, 160), (60, 55, 235))


def _strip(
    dial: Target, point: Array, along: Array, across: Array | float, width: Array | float
) -> Array:
    """The outline of a band about a line, in the frame of `Target.toward`."""
    left, right = (dial.toward(point, along, across + side * width / 2) for side in (-1, 1))
    return np.vstack([left, right[::-1]])


def _shape(image: Image, outline: Array, softness_px: float = 0.6) -> Array:
    """How much of each pixel a polygon covers."""
    fine = np.zeros((_FINE * len(image), _FINE * image.shape[1]), np.uint8)
    cv2.fillPoly(fine, [np.rint(_FINE * (outline + 0.5) - 0.5).astype(np.int32)], 255)
    cover = cv2.resize(fine, image.shape[1::-1], interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(cover, (0, 0), softness_px) / 255


def _mixed(image: Image, colour: Array | tuple[int, int, int], cover: Array) -> Image:
    paint, weights = np.empty_like(image), cover.astype(np.float32)
    paint[:] = np.clip(colour, 0, 255)
    return cv2.blendLinear(image, paint, 1 - weights, weights)
