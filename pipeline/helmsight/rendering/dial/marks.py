"""Flat shapes and text on a dial's plane, and their painting under a homography.

The plane has the pivot at the origin, x right and y down, and the scale at radius 1.
Angles run clockwise from straight up.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.rendering import optics
from helmsight.rendering.lettering import BUILT_IN, letter


def polar(angle_rad: Array | float, radius: Array | float = 1.0) -> Array:
    return np.array([np.sin(angle_rad) * radius, -np.cos(angle_rad) * radius]).T.copy()


def project(homography: Array, points: Array) -> Array:
    flat = np.asarray(points, float).reshape(1, -1, 2)
    return cv2.perspectiveTransform(flat, homography).reshape(np.shape(points))


def disc(centre: Array | tuple[float, float], radius: float) -> Array:
    sides = 64 if radius > 0.25 else 16
    return np.asarray(polar(np.arange(sides) * 2 * np.pi / sides, radius) + centre)


def rectangle(centre: Array | tuple[float, float], half_width: float, half_height: float) -> Array:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (half_width, half_height)
    return np.asarray(corners + centre)


def band(first_rad: float, last_rad: float, inner: float, outer: float) -> Array:
    angles = np.linspace(first_rad, last_rad, 48)
    return np.concatenate([polar(angles, outer), polar(angles[::-1], inner)])


def bars(angles_rad: Array, inner: float, outer: float, width: float, taper: float = 1.0) -> Array:
    """Radial bars, (count, 4, 2). `taper` scales their inner ends."""
    out, across = polar(angles_rad), polar(angles_rad + np.pi / 2, width / 2)
    near, far = out * inner, out * outer
    return np.stack([near - across * taper, far - across, far + across, near + across * taper], 1)


def fill(canvas: Array, polygons: Array, colour: Array | list[int], *, smooth: bool = True) -> None:
    """Fill one polygon (points, 2) or several (count, points, 2), in pixel coordinates."""
    fixed = np.rint(polygons * 16).astype(np.int32).reshape(-1, *polygons.shape[-2:])
    edge = cv2.LINE_AA if smooth else cv2.LINE_8
    cv2.fillPoly(canvas, list(fixed), [float(level) for level in colour], edge, 4)


@dataclass(frozen=True)
class Shape:
    polygons: Array
    colour: Array
    opacity: float = 1.0

    def paint(self, canvas: Image, image_from_plane: Array) -> None:
        target = canvas if self.opacity == 1 else canvas.copy()
        fill(target, project(image_from_plane, self.polygons), self.colour)
        if target is not canvas:
            cv2.addWeighted(target, self.opacity, canvas, 1 - self.opacity, 0, canvas)


@dataclass(frozen=True)
class Text:
    text: str
    centre: Array
    height: float
    colour: Array
    font: str = BUILT_IN
    turn_rad: float = 0.0
    stretch: float = 1.0
    spacing_px: int = 3
    slant: float = 0.0

    def width(self) -> float:
        rows, columns = letter(self.text, self.font, self.spacing_px).shape
        return float(1.5 * self.height * self.stretch * columns / rows)

    def frame(self, image_from_plane: Array) -> Array:
        """Rows: the centre, then the vectors that span the text's width and height, in pixels."""
        along = polar(self.turn_rad + np.pi / 2, self.width() / 2)
        down = polar(self.turn_rad + np.pi, self.height / 2)
        centre, right, below = project(
            image_from_plane, np.array([0 * down, along, down]) + self.centre
        )
        return np.array([centre, 2 * (right - centre), 2 * (below - centre)])

    def paint(self, canvas: Image, image_from_plane: Array) -> None:
        ink = letter(self.text, self.font, self.spacing_px)
        centre, along, down = self.frame(image_from_plane)
        down = 1.5 * (down - self.slant * along * self.height / self.width())
        reach = (np.abs(along) + np.abs(down)) / 2 + 1
        left, top = np.maximum(centre - reach, 0).astype(int)
        right, bottom = np.maximum(centre + reach + 1, 0).astype(int)
        patch = canvas[top:bottom, left:right]
        if patch.size == 0:
            return
        if np.hypot(*down) < 0.6 * len(ink):
            ink = cv2.blur(ink, (3, 3))
        axes = np.column_stack([along / ink.shape[1], down / len(ink)])
        origin = centre - (left, top) - axes @ ((np.array(ink.shape[::-1]) - 1) / 2)
        opacity = cv2.warpAffine(ink, np.column_stack([axes, origin]), patch.shape[1::-1])
        patch[:] = optics.blend(patch, self.colour, opacity / np.float32(255))


Mark = Shape | Text
