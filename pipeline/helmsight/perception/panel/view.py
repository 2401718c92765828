"""A whole frame in small, for comparing it with another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from helmsight.core.arrays import Array, Box, Image
from helmsight.core.frames import shrunk
from helmsight.perception.panel.boxes import zoomed_box
from helmsight.perception.panel.matching import corners, detail, likeness
from helmsight.perception.panel.window import Size

_SIDE_PX = 400
_POINTS, _KEYPOINTS = 250, 400
_KEYPOINT_PX = 19  # The patch that describes one: about a display's height.
_CHANGED_LEVEL, _CHANGED_SHARE = 50, 0.003


def _zoom_of(sides: Sequence[int]) -> float:
    return min(_SIDE_PX / max(sides), 1)


@dataclass(frozen=True, eq=False)
class PanelView:
    """Its boxes are at the frame's full size."""

    picture: Array
    zoom: float
    boxes: Sequence[Box] = ()
    """Of the instruments that the finder saw."""
    regions: Sequence[Box] = ()
    """Where those that it cannot see were last known to be."""

    @classmethod
    def of(cls, image: Image) -> "PanelView":
        zoom = _zoom_of(image.shape)
        return cls(detail(shrunk(image, zoom)), zoom)

    def resized(self, size: Size, zoom: float) -> "PanelView":
        """Of the same frame at `size`, which is `zoom` times its own."""
        width, height = np.rint(np.multiply(size, _zoom_of(size))).clip(1).astype(int).tolist()
        boxes, regions = ([zoomed_box(x, zoom) for x in own] for own in (self.boxes, self.regions))
        return PanelView(cv2.resize(self.picture, (width, height)), _zoom_of(size), boxes, regions)

    def _parts(self) -> Iterator[tuple[slice, slice]]:
        for box in (*self.boxes, *self.regions):
            left, top, right, bottom = np.multiply(box, self.zoom).clip(0).astype(int)
            yield slice(top, bottom + 1), slice(left, right + 1)

    @cached_property
    def background(self) -> Array:
        outside = np.ones(self.picture.shape, bool)
        for part in self._parts():
            outside[part] = False
        return outside

    @cached_property
    def points(self) -> Array:
        return corners(self.picture, _POINTS)

    @cached_property
    def is_landmark(self) -> Array:
        """For each of the points, whether it lies on no instrument."""
        columns, rows = self.points.astype(int).T
        return np.asarray(self.background[rows, columns])

    @cached_property
    def keypoints(self) -> tuple[Array, Array]:
        """Places (count, 2), and ORB's codes for them, which survive any shift or turn."""
        orb = cv2.ORB.create(
            _KEYPOINTS, nlevels=1, edgeThreshold=_KEYPOINT_PX, patchSize=_KEYPOINT_PX
        )
        found, codes = orb.detectAndCompute(self.picture, None)
        return np.array([point.pt for point in found], np.float32), codes

    def still_shows(self, later: "PanelView") -> bool:
        """Whether nothing has changed but what the instruments show."""
        changed = cv2.absdiff(self.picture, later.picture) > _CHANGED_LEVEL
        return (changed & self.background).mean() < _CHANGED_SHARE and all(
            changed[part].mean() < 0.1 or likeness(self.picture[part], later.picture[part]) > 0.6
            for part in self._parts()
            if changed[part].size
        )
