"""The needle of a dial whose layout is settled, on a face that is held."""

import cv2
import numpy as np

from helmsight.core.arrays import Image, Point
from helmsight.core.engine import Engine
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.dial_maps import DialMaps, map_dial
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.geometry.faults import diagnose
from helmsight.perception.gauge.thresholds import SURE_END
from helmsight.perception.gauge.video.learning import ScaleObservation
from helmsight.perception.gauge.video.needle import needle_angle, unrolled, unrolling
from helmsight.perception.panel.face_tracker import HeldFace
from helmsight.perception.panel.matching import then
from helmsight.perception.panel.window import Window, resizing

_SAME_NEEDLE_RAD = 0.06


class SettledDial:
    """Angles are on the face of `observation`, whose template is the one that is held."""

    def __init__(self, observation: ScaleObservation, macunet: Engine, needle: Engine) -> None:
        self.observation, self._macunet, self._needle = observation, macunet, needle
        self._places = self._places_in_window = unrolling(observation.maps.face)
        self._window: Window | None = None
        self._latest: tuple[HeldFace, Image, float | None] | None = None

    def glance(self, face: HeldFace) -> tuple[Image, float | None]:
        """The unrolled face, and the needle net's angle if that can be trusted on this dial."""
        if face.window is not self._window:
            self._window = face.window
            self._places_in_window = cv2.transform(self._places, face.window.to_pixels)
        if self._latest is None or self._latest[0] is not face:
            band = unrolled(face.pixels, self._places_in_window)
            angle = needle_angle(self._needle, band) if self.observation.quick else None
            self._latest = face, band, angle
        return self._latest[1:]

    def angle_to(self, face: HeldFace, point: Point) -> float:
        """Of a point of the frame."""
        in_crop = cv2.invertAffineTransform(face.to_image) @ (*point, 1)
        return float(self.observation.maps.face.polar(in_crop[None])[0][0])

    def careful_angle(self, face: HeldFace) -> float | Status | None:
        """By MacuNet; or the reason why there is none. None if the scale has turned on the face."""
        known = self.observation.maps
        size = self._macunet.image_shape[2], self._macunet.image_shape[1]
        crop, to_known = face.crop(size), resizing(size, face.window.size)
        maps = map_dial(self._macunet, crop, then(to_known, known.to_image))
        if maps is None:
            return diagnose(crop, Status.NO_DIAL)
        if isinstance(maps.pointer, Status):
            return diagnose(crop, maps.pointer)
        if maps.is_covered(*self.observation.layout.graduation.ends_rad()):
            return diagnose(crop, Status.COVERED)
        if _has_turned(maps, known):
            return None
        tip = maps.face.pixels(np.array([maps.pointer.angle_rad]))
        angle = float(known.face.polar(tip @ to_known[:, :2].T + to_known[:, 2])[0][0])
        _, quick = self.glance(face)
        if quick is not None and abs(signed(angle - quick)) > _SAME_NEEDLE_RAD:
            return Status.TWO_NEEDLES
        return angle


def _has_turned(now: DialMaps, before: DialMaps) -> bool:
    """Whether both ends of the scale are plainly seen, and have moved the same way."""
    heats = [heat for x in (now, before) for heat in (x.ends.first_heat, x.ends.last_heat)]
    turns = signed(np.subtract(now.ends.span(), before.ends.span()))
    together = abs(turns.mean()) > _SAME_NEEDLE_RAD > np.ptp(turns)
    return bool(min(heats) > SURE_END and together)
