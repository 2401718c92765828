"""What MacuNet sees in one box."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Engine
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.ends import Ends, seen_ends
from helmsight.perception.gauge.geometry.face import Face, fit_face
from helmsight.perception.gauge.geometry.maps import STRIDE, Heat
from helmsight.perception.gauge.geometry.peaks import peaks
from helmsight.perception.gauge.geometry.pointer import Pointer, find_pointer
from helmsight.perception.gauge.text.recogniser import Printed

_MOST_MISFIT = 0.09
_RIDGE_HEAT, _LEAST_SEEN = 0.25, 0.7
_NEARBY = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class DialMaps:
    crop: Image
    to_image: Array
    """The 2x3 map from the crop's pixels, which all else here is in, to the picture's."""
    outputs: dict[str, Array]
    face: Face

    @cached_property
    def pointer(self) -> Pointer | Status:
        """The pointer, or the reason why there is none."""
        tips, mask = self.outputs["heat"][Heat.TIP], self.outputs["masks"][1]
        return find_pointer(self.crop, tips, mask, self.face)

    @cached_property
    def ends(self) -> Ends:
        needle = None if isinstance(self.pointer, Status) else self.pointer.angle_rad
        return replace(seen_ends(self.outputs["heat"], self.face), needle=needle)

    @cached_property
    def majors(self) -> Array:
        return peaks(self.outputs["heat"][Heat.MAJOR], 0.25, 64)[0]

    def seen_share(self, first_rad: float, last_rad: float) -> float:
        """How much of an arc shows a scale."""
        ridge = cv2.dilate(self.outputs["heat"][Heat.RIDGE], _NEARBY)
        cells = (self.face.pixels(np.linspace(first_rad, last_rad, 32)) + 0.5) / STRIDE
        columns, rows = np.clip(cells, 0, len(ridge) - 1).astype(int).T
        return float((ridge[rows, columns] > _RIDGE_HEAT).mean())

    def is_covered(self, first_rad: float, last_rad: float) -> bool:
        """Whether so much of a scale is out of sight that the true needle might be too."""
        return self.seen_share(first_rad, last_rad) < _LEAST_SEEN

    def redness(self, text: Printed) -> float:
        """How much redder a text's ink is than its ground, for each unit of their contrast."""
        side = int(min(text.height, text.width)) + 3
        patch = cv2.getRectSubPix(self.crop, (side, side), text.centre.tolist())
        pixels = patch.reshape(-1, 3) - np.median(patch, (0, 1))
        blue, green, red = np.square(pixels).sum(1) @ pixels
        return float((red - (blue + green) / 2) / (np.abs([blue, green, red]).max() + 1e-6))


def map_dial(macunet: Engine, crop: Image, to_image: Array) -> DialMaps | None:
    """None if no dial is seen."""
    outputs = {name: batch[0] for name, batch in macunet.run(image=crop[None]).items()}
    pivots, _ = peaks(outputs["heat"][Heat.PIVOT], 0.1, 1)
    ridge = outputs["heat"][Heat.RIDGE]
    face = fit_face(ridge, pivots[0], to_image.diagonal()) if len(pivots) else None
    if face is None or face.misfit > _MOST_MISFIT:
        return None
    return DialMaps(crop, to_image, outputs, face)
