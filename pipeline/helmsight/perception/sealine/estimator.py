"""One picture to one sea-line and attitude."""

import math

import cv2
import numpy as np

from helmsight.calibration.camera import Camera
from helmsight.calibration.lens import Lens
from helmsight.core.arrays import Array
from helmsight.core.engine import Engine
from helmsight.core.pictures import Picture
from helmsight.core.records.attitude import SeaLine
from helmsight.core.status import Status
from helmsight.perception.sealine.attitude import AttitudeSolver
from helmsight.perception.sealine.chain import TracedLine, trace_line
from helmsight.perception.sealine.refine import Line, refine

ENOUGH_ROWS = 540
"""A finer picture gives hardly better angles."""

_SMALLEST_PX = 32
_RESIDUAL_GAIN = 2.0  # The residual of a sure line is white minus the picture: about a half.

_LEAST_SUPPORT = 0.15
_LEAST_AGREEMENT = 0.5
_LEAST_SUM = 0.92  # Of the two: a line with little support needs more agreement.
_SUPPORT_WITHOUT_EDGE = 0.3

# Below these the net's line is kept. A shore has many edges that are not its waterline.
_CRISP_HORIZON, _CRISP_SHORE = 0.35, 0.55
_EDGE_ERROR_PX = 0.7

# The share of the width on which water must meet sky, for that part alone to fix the attitude.
_OPEN_SEA_SHARE = 0.39
_OPEN_SEA_ODDS = 0.4

_VISIBLE_BEND = 0.008  # Of the width.

MAX_WIRE_SD_DEG = 1.0
"""XDR cannot carry an uncertainty, so angles that are less sure than this stay off the wire."""

_CALIBRATE = "The horizon is visibly bent, so it gives no angles. Calibrate the camera's lens."
_FAINT = "The horizon shows no clear edge, as in haze, so it gives no angles."
_BOUND_SHORE = (
    "Angles from a shoreline stay off the wire. "
    "Set height_m and min_shore_distance_m for this camera to bound their error."
)
_TOO_UNSURE = (
    f"Angles less sure than {MAX_WIRE_SD_DEG:g} degree stay off the wire: too little of the line "
    "is clear, or min_shore_distance_m is short for this height_m."
)


class SeaLineEstimator:
    def __init__(self, engine: Engine, camera: Camera) -> None:
        self._engine, self._camera = engine, camera
        self._solver = AttitudeSolver(camera)

    def estimate(self, picture: Picture, pixel_aspect: float = 1.0) -> SeaLine:
        """Raises InputError if the calibration is for another aspect ratio."""
        lens = self._solver.lens(picture.size, pixel_aspect)
        if min(picture.size) < _SMALLEST_PX:
            return SeaLine(status=Status.TOO_SMALL)
        thumbnail = picture.thumbnail(self._engine.image_shape[2], self._engine.image_shape[1])
        maps = self._engine.run(image=thumbnail[None])
        likelihood = maps["line"][0]
        if "open_sea" not in maps:
            likelihood = _from_residual(likelihood)
        trace = trace_line(likelihood, thumbnail)
        if trace is None or trace.support < _LEAST_SUPPORT:
            return SeaLine(status=Status.NO_LINE)
        if trace.agreement < max(_LEAST_AGREEMENT, _LEAST_SUM - trace.support):
            return SeaLine(status=Status.AMBIGUOUS)
        open_sea = _open_sea(maps.get("open_sea"), trace)
        shore = bool(np.count_nonzero(open_sea) < _OPEN_SEA_SHARE * likelihood.shape[1])
        line = refine(picture, trace, likelihood.shape[1], shore=shore)
        if line.crispness < (_CRISP_SHORE if shore else _CRISP_HORIZON):
            if trace.support < _SUPPORT_WITHOUT_EDGE:
                return SeaLine(status=Status.AMBIGUOUS)
            line = Line.coarse(trace)
        floor_px = (_EDGE_ERROR_PX / picture.rows + line.doubt) * picture.size[1]
        return self._measure(line, line.weights * (open_sea | shore), lens, floor_px, shore=shore)

    def _measure(
        self, line: Line, weights: Array, lens: Lens, floor_px: float, *, shore: bool
    ) -> SeaLine:
        width, height = lens.size
        pixels = np.array([line.u * (width / 2) + (width - 1) / 2, line.v * height - 0.5]).T
        curve = _in_pixels(line.curve, width, height)
        if not shore and not line.crispness:
            return SeaLine(kind="horizon", curve=curve, message=_FAINT)
        attitude = self._solver.solve(lens, pixels, weights, floor_px, shore=shore)
        if attitude is None:
            return SeaLine(status=Status.AMBIGUOUS)
        visible_rad = max(_VISIBLE_BEND * width, 2 * floor_px) / lens.focal[0]
        if not shore and attitude.bend_rad > max(visible_rad, 2 * attitude.scatter_rad):
            return SeaLine(kind="horizon", curve=curve, message=_CALIBRATE)

        has_focal = self._camera.calibration is not None or self._camera.hfov_deg is not None
        message = None
        if shore and self._camera.shore_depression_rad() is None:
            message = _BOUND_SHORE
        elif max(attitude.roll_sd_rad, attitude.pitch_sd_rad) > math.radians(MAX_WIRE_SD_DEG):
            message = _TOO_UNSURE
        return SeaLine(
            kind="shore" if shore else "horizon",
            curve=curve,
            roll_deg=math.degrees(attitude.roll_rad),
            roll_sd_deg=math.degrees(attitude.roll_sd_rad),
            pitch_deg=math.degrees(attitude.pitch_rad) if has_focal else None,
            pitch_sd_deg=math.degrees(attitude.pitch_sd_rad) if has_focal else None,
            trusted=message is None,
            message=message,
        )


def _from_residual(residual: Array) -> Array:
    """The paper net's map in the default net's terms: a quarter as wide, and 1 on a sure line."""
    narrow = cv2.resize(residual, None, fx=0.25, fy=1, interpolation=cv2.INTER_AREA)
    # A column has one line at most, so its rows compete as they do under a softmax.
    lead = np.square(np.square(narrow / (narrow.max(0) + np.float32(1e-6))))
    return np.asarray(_RESIDUAL_GAIN * narrow * lead)


def _open_sea(odds: Array | None, trace: TracedLine) -> Array:
    """Which points have sky above them. A model that cannot tell claims none."""
    if odds is None:
        return np.zeros(len(trace.u), bool)
    rows, columns = odds.shape[1:]
    x = ((trace.u + 1) * (columns / 2) - 0.5).astype(np.float32)
    y = (trace.v * rows - 0.5).astype(np.float32)
    on_line = cv2.remap(odds[0], x[None], y[None], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.asarray(on_line[0] > _OPEN_SEA_ODDS)


def _in_pixels(curve: Array, width: int, height: int) -> tuple[float, float, float]:
    """v(u) as y(x), where u = scale * x + start."""
    c0, c1, c2 = (curve * height).tolist()
    scale, start = 2 / width, 1 / width - 1
    return c0 + c1 * start + c2 * start**2 - 0.5, (c1 + 2 * c2 * start) * scale, c2 * scale**2
