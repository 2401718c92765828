"""Results drawn on the picture they came from."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.results import OK, Box, GaugeReading, Mapped, Result, Scene, SeaLine

_GOOD, _SHORE, _BAD = (90, 230, 90), (40, 200, 255), (80, 80, 255)
_CLASSES = np.resize(np.array([(40, 150, 250), (200, 90, 20), (240, 220, 190)], np.uint8), (256, 3))
_SCALE = (255, 210, 60)


def annotated(image: Image, results: Sequence[Result], caption: Callable[[Result], str]) -> Image:
    """A copy of the picture, at its own size."""
    canvas = image.copy()
    scale = max(canvas.shape[1], canvas.shape[0]) / 960
    for result in results:
        if isinstance(result, Scene) and result.map is not None:
            _scene(canvas, result, result.map, scale)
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
            left, _, right, bottom = result.box
            _outline(canvas, result.box, colour, scale)
            if result.drawing is not None:
                _scale(canvas, result.drawing, min(scale, (right - left) / 320))
            if result.pivot and result.tip:
                _stroke(canvas, np.array([result.pivot, result.tip]), colour, scale)
            text = " ".join(filter(None, [result.label, caption(result)]))
            _label(canvas, text, (left, bottom), colour, scale)
    return canvas


def map_picture(result: Mapped) -> Image | None:
    """Edges as grey levels, and classes as colours."""
    if result.map is None:
        return None
    return (
        _CLASSES[result.map]
        if isinstance(result, Scene)
        else cv2.cvtColor(result.map, cv2.COLOR_GRAY2BGR)
    )


def _scene(canvas: Image, scene: Scene, classes: Array, scale: float) -> None:
    tints = cv2.resize(_CLASSES[classes], canvas.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    cv2.addWeighted(canvas, 0.78, tints, 0.22, 0, canvas)
    for obstacle in scene.obstacles:
        _outline(canvas, obstacle.box, _SHORE, scale)
        if obstacle.bearing_deg is not None:
            corner = obstacle.box[0], obstacle.box[3]
            _label(canvas, f"{obstacle.bearing_deg:+.1f} deg", corner, _SHORE, 0.8 * scale)


def _outline(canvas: Image, box: Box, colour: tuple[int, ...], scale: float) -> None:
    _stroke(canvas, np.array(box)[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2), colour, scale)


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
        _stroke(canvas, np.array(ends), _SHORE, 1 + (angle % 15 == 0))
        if angle % 15 == 0:
            _label(canvas, f"{angle}", place(np.array([angle]), 1.27)[0] - (16, 10), _SHORE, 0.75)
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
