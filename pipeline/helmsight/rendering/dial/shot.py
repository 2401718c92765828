"""A dial as a camera sees it."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.rendering.dial.design import Dial
from helmsight.rendering.dial.marks import polar, project


@dataclass(frozen=True)
class Pose:
    tilt_rad: float = 0.0
    tilt_axis_rad: float = 0.0
    turn_rad: float = 0.0
    distance: float = 6.0
    """In radii of the scale."""
    needle_lift: float = 0.0
    """Height of the needle above the face, which gives parallax."""
    shadow: float = 0.0
    shadow_offset: Array = field(default_factory=lambda: np.zeros(2))

    def parallax(self) -> Array:
        return polar(self.tilt_axis_rad + np.pi / 2, self.needle_lift * np.tan(self.tilt_rad))

    def view(self) -> Array:
        """From the dial's plane to that of a camera with a focal length of 1."""
        tilt = cv2.Rodrigues(np.append(polar(self.tilt_axis_rad, self.tilt_rad), 0))[0]
        rotation = cv2.Rodrigues(np.array([0.0, 0, self.turn_rad]))[0] @ tilt
        return np.column_stack([rotation[:, :2], (0, 0, self.distance)])

    def homography(self, dial: Dial, box: Array) -> Array:
        """From the dial's plane to an image in which its outline fills `box` (x0, y0, x1, y1)."""
        view = self.view()
        outline = project(view, dial.outline)
        scale = (box[2:] - box[:2]) / np.ptp(outline, axis=0)
        fit = np.diag([*scale, 1.0])
        fit[:2, 2] = box[:2] - outline.min(0) * scale
        return np.asarray(fit @ view)


def paint_dial(
    canvas: Image, dial: Dial, needle_rad: float | None, pose: Pose, image_from_plane: Array
) -> None:
    marks = list(dial.under)
    if needle_rad is not None:
        if pose.shadow:
            marks += dial.needle.at(needle_rad, pose.shadow_offset, pose.shadow)
        marks += dial.needle.at(needle_rad, pose.parallax())
    for mark in marks + dial.over:
        mark.paint(canvas, image_from_plane)
