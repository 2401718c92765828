"""Records drawn on the picture they came from."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from helmsight.core.arrays import Array, Box, Image, Point
from helmsight.core.canvas import Tone
from helmsight.core.records.base import MapRecord, Record

_GOOD, _CAUTION, _SCALE = (90, 230, 90), (40, 200, 255), (255, 210, 60)
_COLOURS = {Tone.GOOD: _GOOD, Tone.CAUTION: _CAUTION, Tone.BAD: (80, 80, 255)}
_USUAL_SIDE_PX, _USUAL_DIAL_PX = 960, 320  # At which lines and lettering have a size of 1.
_TINT = 0.22


def annotated(image: Image, records: Sequence[Record]) -> Image:
    """A copy of the picture, at its own size. Maps lie under all else."""
    canvas = _Canvas(image.copy())
    for record in sorted(records, key=lambda record: not isinstance(record, MapRecord)):
        record.draw(canvas)
    return canvas.image


class _Canvas:
    def __init__(self, image: Image) -> None:
        self.image, self.width = image, image.shape[1]
        self._size = max(image.shape[:2]) / _USUAL_SIDE_PX

    def stroke(self, points: Array, tone: Tone) -> None:
        _stroke(self.image, points, _COLOURS[tone], self._size)

    def outline(self, box: Box, tone: Tone) -> None:
        self.stroke(np.array(box)[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2), tone)

    def text(self, text: str, corner: Point, tone: Tone, size: float = 1.0) -> None:
        _label(self.image, text, corner, _COLOURS[tone], size * self._size)

    def scale(self, marks: Array, width_px: float) -> None:
        _scale(self.image, marks, min(self._size, width_px / _USUAL_DIAL_PX))

    def tint(self, colours: Image) -> None:
        tints = cv2.resize(colours, self.image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        cv2.addWeighted(self.image, 1 - _TINT, tints, _TINT, 0, self.image)


def side_by_side(pictures: Sequence[Image | None]) -> Image:
    """Each in a cell of the first one's size. One that is None leaves its cell black."""
    first, *others = pictures
    assert first is not None
    cells = [first, *(np.zeros_like(first) for _ in others)]
    for cell, picture in zip(cells[1:], others, strict=True):
        if picture is not None:
            zoom = min(len(cell) / len(picture), cell.shape[1] / picture.shape[1])
            cv2.warpAffine(picture, np.eye(2, 3) * zoom, cell.shape[1::-1], cell)
    return np.hstack(cells) if others else first


def _scale(canvas: Image, drawing: Array, scale: float) -> None:
    """The arc, a dot at each mark, and the values of as many marks as have room."""
    _stroke(canvas, drawing[:, :2], _SCALE, scale)
    marks = drawing[np.isfinite(drawing[:, 2])]
    labelled: list[Array] = []
    for x, y, value in marks[np.r_[-1, : len(marks) - 1]] if len(marks) else ():
        cv2.circle(canvas, (round(x), round(y)), max(round(3 * scale), 2), _SCALE, -1, cv2.LINE_AA)
        if all(np.hypot(*(other - (x, y))) > 45 * max(scale, 0.7) for other in labelled):
            labelled.append(np.array([x, y]))
            _label(canvas, f"{round(value, 4) + 0:.5g}", (x + 3, y + 3), _SCALE, 0.7 * scale)


def protractor(
    picture: Image,
    place: Callable[[Array, float], Array],
    marks: Sequence[tuple[float, float | None]],
) -> Image:
    """Degrees around a dial, and its marks. `place` gives the pixels of degrees at a radius."""
    canvas, degrees = picture.copy(), np.arange(-175, 181, 5)
    for angle, *ends in zip(
        degrees.tolist(), place(degrees, 1.15), place(degrees, 1.2), strict=True
    ):
        _stroke(canvas, np.array(ends), _CAUTION, 1 + (angle % 15 == 0))
        if angle % 15 == 0:
            _label(canvas, f"{angle}", place(np.array([angle]), 1.27)[0] - (16, 10), _CAUTION, 0.75)
    for degree, value in marks:
        inner, outer = (place(np.array([degree]), radius)[0] for radius in (0.85, 1.15))
        _stroke(canvas, np.array([inner, outer]), _GOOD, 1.5)
        text = f"{degree:.0f} deg" if value is None else f"{value:g}"
        _label(canvas, text, place(np.array([degree]), 0.92)[0] + (4, 4), _GOOD, 0.9)
    return canvas


def _stroke(canvas: Image, points: Array, colour: tuple[int, ...], scale: float) -> None:
    fixed = np.rint(np.clip(points, -1e5, 1e5) * 16).astype(np.int32)
    cv2.polylines(canvas, [fixed], False, colour, max(round(1.4 * scale), 1), cv2.LINE_AA, 4)


def _label(
    canvas: Image,
    text: str,
    corner: tuple[float, float] | Array,
    colour: tuple[int, ...],
    scale: float,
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
