"""Where the needle points. Its heat map and its mask must agree, and so must the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Arrays
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import Ends
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.geometry.maps import Heat
from helmsight.perception.gauge.geometry.peaks import peaks

_FAINTEST = 0.2
_LEAST_LIKELY, _SURE = 0.06, 0.45
_ON_SCALE = 0.2  # Radii.
_LEAST_MASK, _SHORT_MASK, _SURE_TIP = 0.25, 0.7, 0.55
_RIVAL = 0.6  # A second needle this likely, relative to the first, makes the reading a guess.
_SAME_RAD = 0.12
_ANGLE_SD_RAD = 0.008

# Grey levels by which red exceeds the other channels, on a red needle and on any other.
_RED, _NOT_RED = 40, 20
_DARK_FACE, _WHITE, _SATURATED, _BRIGHTER = 130, 228, 250, 12  # Grey levels.

_RADII = np.linspace(0.3, 0.92, 16)
_OUTER = 4  # The last of those radii.
_FAN = np.linspace(-0.09, 0.09, 19)

# A stroke stands out from what lies this far to both sides of it, at all its samples but one.
_SIDES = np.array([0, -0.075, 0.075])
_CABLE_CONTRAST, _STROKE_CONTRAST = 14, 22  # Grey levels.
_FAR_SIDE, _BEYOND = np.linspace(-0.5, -1.2, 16), np.linspace(1.05, 1.45, 10)
_CABLE_SWAY = np.linspace(-0.14, 0.14, 15)
_TAIL = np.linspace(-0.2, -0.27, 3)
_SHAFT, _STROKE_RAD = np.linspace(0.3, 0.8, 12), 0.02


@dataclass(frozen=True)
class Pointer:
    angle_rad: float
    sd_rad: float
    likelihood: float
    colour: Array

    @property
    def redness(self) -> float:
        return float(self.colour[2] - self.colour[:2].max())

    @property
    def is_red(self) -> bool:
        """As limits and drag pointers are, and some needles."""
        return self.redness > _NOT_RED

    @property
    def is_sure(self) -> bool:
        """To be the needle, whatever else may be hidden."""
        return self.likelihood > _SURE and not self.is_red


def find_pointer(crop: Image, outputs: Arrays, face: Face, ends: Ends) -> Pointer | Status:
    """The pointer, or the reason why there is none."""
    tips, heights = peaks(outputs["heat"][Heat.TIP], _FAINTEST, 4)
    on_scale = [
        (a, x) for a, r, x in zip(*face.polar(tips), heights, strict=True) if abs(r - 1) < _ON_SCALE
    ]
    masked = [x for tip in on_scale if (x := _follow(crop, outputs["masks"][1], face, *tip))]
    found = masked or [x for tip in on_scale[:1] if (x := _trace(crop, face, *tip))]
    seen = [x for x in found if not _is_cable(crop, face, x)]
    # A white needle is on a dark face. On a light one, what is lighter still is a reflection.
    darkest, ground, ink = _levels(crop, face, ends)
    is_dark = ground < _DARK_FACE or ink - ground > ground - darkest
    needles = [x for x in seen if is_dark or x.colour.min() < ground + _BRIGHTER]
    if not needles:
        return Status.GLARE if seen else Status.NO_NEEDLE
    best, *others = sorted(needles, key=lambda needle: -needle.likelihood)
    rivals = [
        x
        for x in others
        if _differ(x.angle_rad, best.angle_rad) and x.likelihood > _RIVAL * best.likelihood
    ]
    # Beside a plain needle, a red one marks a limit or the highest value so far.
    plain = [x for x in (best, *rivals) if not x.is_red]
    if len(plain) == 1 and all(x.redness > _RED for x in (best, *rivals) if x is not plain[0]):
        best = plain[0]
    elif rivals:
        return Status.TWO_NEEDLES
    glaring = max(ink + _BRIGHTER, _WHITE)
    if best.colour.min() > max(glaring, _SATURATED):
        tail = _strokes(crop, face, np.array([best.angle_rad]), _TAIL, 0)
        if tail.min() < _STROKE_CONTRAST:
            return Status.GLARE
    if best.is_red or best.colour.min() > glaring:
        other = _other_stroke(crop, face, ends, best)
        if np.abs(other).max() > _STROKE_CONTRAST:
            is_lit = not best.is_red or (is_dark and ground + other.min() > ink)
            return Status.GLARE if is_lit else Status.TWO_NEEDLES
    return best


def _levels(crop: Image, face: Face, ends: Ends) -> list[float]:
    """Grey levels along the scale: the darkest, the face's, and the whitest."""
    places = face.pixels(np.linspace(*ends.span(), 600), np.tile([0.65, 0.8, 1], 200)).astype(
        np.float32
    )
    levels = np.sort(cv2.remap(crop, places[None], None, cv2.INTER_NEAREST).min(2), None)
    return [float(levels[round(share * len(levels))]) for share in (0.03, 0.6, 0.97)]


def _other_stroke(crop: Image, face: Face, ends: Ends, pointer: Pointer) -> Array:
    """The plainest other line from the hub towards the scale, as the true needle would make."""
    angles = np.arange(ends.start - _SAME_RAD, ends.start + ends.sweep + _SAME_RAD, _STROKE_RAD)
    strokes = _strokes(crop, face, angles, _SHAFT, 0)
    strokes[np.abs(np.sin(angles - pointer.angle_rad)) < np.sin(2 * _SAME_RAD)] = 0
    return np.asarray(strokes[np.abs(strokes).max(1).argmax()])


def _differ(one_rad: float, other_rad: float) -> bool:
    return bool(np.cos(one_rad - other_rad) < np.cos(_SAME_RAD))


def _is_cable(crop: Image, face: Face, pointer: Pointer) -> bool:
    """A needle has a tail, but runs on neither across the whole face nor over the bezel."""
    angles = np.full(len(_CABLE_SWAY), pointer.angle_rad)
    for radii in (_FAR_SIDE,) if pointer.is_red else (_FAR_SIDE, _BEYOND):
        end = face.pixels(angles[:1], np.median(radii))
        aside = _CABLE_SWAY[:, None] * (1 - radii)
        if end.min() > 0 and end.max() < len(crop):
            strokes = _strokes(crop, face, angles, radii, aside)
            if np.abs(strokes).max() > _CABLE_CONTRAST:
                return True
    return False


def _strokes(crop: Image, face: Face, angles: Array, radii: Array, aside: Array | float) -> Array:
    """(angles, channels): how much lighter or darker a line along each radius is than its sides."""
    across = aside + _SIDES[:, None, None] + np.zeros((len(angles), len(radii)))
    turns = angles[:, None] + np.arctan2(across, radii)
    places = face.pixels(turns.ravel(), np.hypot(across, radii).ravel()).astype(np.float32)
    colours = cv2.remap(
        crop, places.reshape(3, -1, 2), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    line, left, right = colours.reshape(3, len(angles), len(radii), 3).astype(np.float32)
    ranked = np.sort(line - (left + right) / 2, 1)
    weakest, strongest = ranked[:, 1], ranked[:, -2]
    return np.asarray(np.maximum(weakest, 0) + np.minimum(strongest, 0))


def _trace(crop: Image, face: Face, angle: float, heat: float) -> Pointer | None:
    """MacuNet often leaves a red needle out of its mask. The picture may show one all the same."""
    strokes = np.abs(_strokes(crop, face, angle + _FAN, _RADII[:-2], 0)).max(1)
    if strokes.max() < _STROKE_CONTRAST:
        return None
    shift = float(np.average(_FAN, weights=strokes**4))
    places = face.pixels(np.full(len(_RADII), angle + shift), _RADII).astype(np.float32)
    colour = np.median(cv2.remap(crop, places[None], None, cv2.INTER_NEAREST)[0], 0)
    pointer = Pointer(angle + shift, float(np.hypot(_ANGLE_SD_RAD, shift / 2)), heat / 2, colour)
    return pointer if pointer.redness > _RED else None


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
    # The mask of a short needle may stop short too. MacuNet's heat tells that from a tail.
    support = max(support, _SHORT_MASK * float(along.mean())) if heat > _SURE_TIP else support
    if support < _LEAST_MASK or heat * support**2 < _LEAST_LIKELY:
        return None
    colours = cv2.remap(crop, x, y, cv2.INTER_NEAREST)[mask.argmax(0), range(len(_RADII))]
    # With parallax the needle misses the pivot, so only its outer part says where it crosses.
    reach = max(np.flatnonzero(along > _LEAST_MASK).max(initial=0) + 1, _OUTER)
    outer = mask[:, reach - _OUTER : reach].sum(1) ** 2
    disagreement = float(outer @ _FAN / outer.sum())
    sd_rad = float(np.hypot(_ANGLE_SD_RAD, disagreement / 2))
    return Pointer(
        float(angle) + disagreement / 2, sd_rad, heat * support**2, np.median(colours, 0)
    )
