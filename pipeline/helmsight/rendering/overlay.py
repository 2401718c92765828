"""Results drawn on the picture they came from."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.results import OK, GaugeReading, Result, SeaLine

_GOOD, _SHORE, _BAD = (90, 230, 90), (40, 200, 255), (80, 80, 255)


def annotated(image: Image, results: Sequence[Result], caption: Callable[[Result], str]) -> Image:
    """A copy of the picture, at its own size."""
    canvas = image.copy()
    scale = max(canvas.shape[1], canvas.shape[0]) / 960
    for result in results:
        colour = _GOOD if result.status == OK else _BAD
        if isinstance(result, SeaLine):
            colour = _SHORE if result.kind == "shore" else colour
            if result.curve:
                x = np.linspace(0, canvas.shape[1] - 1, 65)
                _stroke(
                    canvas, np.column_stack([x, np.polyval(result.curve[::-1], x)]), colour, scale
                )
            _label(canvas, caption(result), (0, 0), colour, scale)
        elif isinstance(result, GaugeReading) and result.box:
            left, top, right, bottom = result.box
            corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
            _stroke(canvas, np.array(corners), colour, scale)
            if result.pivot and result.tip:
                _stroke(canvas, np.array([result.pivot, result.tip]), colour, scale)
            text = " ".join(filter(None, [result.name, caption(result)]))
            _label(canvas, text, (left, bottom), colour, scale)
    return canvas


def _stroke(canvas: Image, points: Array, colour: tuple[int, ...], scale: float) -> None:
    fixed = np.rint(np.clip(points, -1e5, 1e5) * 16).astype(np.int32)
    cv2.polylines(canvas, [fixed], False, colour, max(round(1.4 * scale), 1), cv2.LINE_AA, 4)


def _label(
    canvas: Image, text: str, corner: tuple[float, float], colour: tuple[int, ...], scale: float
) -> None:
    """Text on a dark plate, moved inside the picture."""
    size = max(0.6 * scale, 0.35)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    margin = height // 3
    plate = np.array([width, height]) + 2 * margin
    left, top = np.maximum(np.minimum(corner, canvas.shape[1::-1] - plate), 0).astype(int).tolist()
    canvas[top : top + plate[1], left : left + plate[0]] //= 4
    origin = (left + margin, top + margin + height * 7 // 8)
    cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
