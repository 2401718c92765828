"""Where the needle points. Its heat map and its mask must agree."""

from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.geometry.peaks import peaks

_FAINTEST = 0.25
_LEAST_MASK = 0.25
_RIVAL = 0.6  # A second needle this likely, relative to the first, makes the reading a guess.
_SAME_RAD = 0.07

# Grey levels by which red exceeds the other channels, on a red needle and on any other.
_RED, _NOT_RED = 40, 20

_DARK_FACE, _BURNT, _BEYOND_INK = 150, 246, 12  # Grey levels.

_RADII = np.linspace(0.3, 0.92, 16)
_OUTER = 4  # The last of those radii.
_FAN = np.linspace(-0.09, 0.09, 19)


@dataclass(frozen=True)
class Pointer:
    angle_rad: float
    sd_rad: float
    likelihood: float
    redness: float
    whiteness: float
    """The level of its darkest channel."""


def find_pointer(crop: Image, tip_heat: Array, mask_logits: Array, face: Face) -> Pointer | Status:
    """The pointer, or the reason why there is none."""
    tips, heights = peaks(tip_heat, _FAINTEST, 3)
    followed = [
        _follow(crop, mask_logits, face, angle, height)
        for angle, radius, height in zip(*face.polar(tips), heights, strict=True)
        if abs(radius - 1) < 0.2
    ]
    needles = [needle for needle in followed if needle]
    # A strip light's reflection is burnt out, where a white needle is only as white as the ticks.
    burnt = [
        n for n in needles if n.whiteness > _BURNT and n.whiteness > _ink(crop, face) + _BEYOND_INK
    ]
    needles = [needle for needle in needles if needle not in burnt]
    if burnt and all(needle.redness > _RED for needle in needles):
        return Status.GLARE
    if not needles:
        return Status.NO_NEEDLE
    best, *others = sorted(needles, key=lambda needle: -needle.likelihood)
    others = [o for o in others if np.cos(o.angle_rad - best.angle_rad) < np.cos(_SAME_RAD)]
    rivals = [other for other in others if other.likelihood > _RIVAL * best.likelihood]
    # Beside a plain needle, a red one marks a limit or the highest value so far.
    if not rivals:
        # The hottest tip may be a plain needle's, though its mask was lost.
        maybe_plain = followed[0] is None or any(other.redness < _NOT_RED for other in others)
        return Status.TWO_NEEDLES if best.redness > _RED and maybe_plain else best
    plain, *marks = sorted([best, *rivals], key=lambda needle: needle.redness)
    if plain.redness < _NOT_RED and marks[0].redness > _RED:
        return plain
    return Status.TWO_NEEDLES


def _ink(crop: Image, face: Face) -> float:
    """The level of the whitest things along the scale of a dark face."""
    x, y = face.pixels(np.linspace(0, 2 * np.pi, 600)).astype(np.float32).T[..., None]
    ground, ink = np.percentile(cv2.remap(crop, x, y, cv2.INTER_NEAREST).min(2), (30, 97))
    return float(ink if ground < _DARK_FACE else np.inf)


def _follow(
    crop: Image, mask_logits: Array, face: Face, angle: float, heat: float
) -> Pointer | None:
    """Look for the pointer's mask in a narrow fan from the pivot to a tip."""
    fan = face.pixels(np.repeat(angle + _FAN, len(_RADII)), np.tile(_RADII, len(_FAN)))
    x, y = fan.T.astype(np.float32).reshape(2, len(_FAN), -1)
    logits = cv2.remap(mask_logits, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_CONSTANT, [-9])
    mask = 0.5 + 0.5 * np.tanh(logits / 2)
    along = mask.max(0)
    support = float(min(along.mean(), along[-_OUTER:].mean()))
    if support < _LEAST_MASK:
        return None
    colours = cv2.remap(crop, x, y, cv2.INTER_NEAREST).astype(np.float32)
    red = colours[..., 2] - np.maximum(colours[..., 0], colours[..., 1])
    # With parallax the needle misses the pivot, so only its outer part says where it crosses.
    outer = mask[:, -_OUTER:].sum(1) ** 2
    disagreement = float(outer @ _FAN / outer.sum())
    return Pointer(
        float(angle) + disagreement / 2,
        float(np.hypot(0.008, disagreement / 2)),
        heat * support**2,
        float(np.vdot(red, mask**2) / np.vdot(mask, mask)),
        median(colours.min(2).max(0).tolist()),
    )
