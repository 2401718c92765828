"""`helmsight calibrate dial`: a photo to a dial file and its preview."""

import math
from pathlib import Path

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.calibration.dial_file import DialFile, FileMark
from helmsight.calibration.writing import dial_text
from helmsight.core.arrays import Array, Image
from helmsight.core.errors import ConfigError, InputError
from helmsight.core.paths import refuse_existing, refuse_overwriting, write_text
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.outputs.overlay import protractor
from helmsight.outputs.pictures import write_picture
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.reader import DialAnalysis, DialReader
from helmsight.perception.gauge.readout import Layout
from helmsight.perception.gauge.scale.table import landmarks
from helmsight.perception.panel.window import resample
from helmsight.sources.images import read_image

_PREVIEW_PX = 900
_SAME_TICK_RAD = 0.06


def calibrate_dial(
    photo: Path, out: Path, given: DialSetup, options: EngineOptions, *, mirror: bool, force: bool
) -> str:
    """Returns what to tell the operator."""
    preview = out.with_name(f"{out.stem}.preview.jpg")
    refuse_overwriting([out, preview], [photo])
    refuse_existing(out, force=force)
    image = read_image(photo, mirror=mirror)
    with EngineSet(options) as engines:
        analysis = _only(DialReader.open(engines.open).read(image, given), photo)
    maps, layout, reading = analysis.maps, analysis.layout, analysis.reading
    if maps is None or layout is None or (lettering := analysis.lettering) is None:
        raise InputError(
            f"No dial could be made out in {photo} ({reading.summary()}). "
            "Give --box, or a sharper photo."
        )
    marks = _marks(maps, layout)
    file = DialFile(
        image_size=(image.shape[1], len(image)),
        box=reading.box,
        unit=layout.scale.unit if layout.scale else given.unit,
        marks=marks,
        landmarks=[(x.name, math.degrees(x.angle_rad)) for x in landmarks(lettering)],
    )
    _write_preview(preview, image, maps, marks)
    write_text(out, dial_text(file))
    if layout.scale is None:
        return (
            f"Wrote {out}, but the scale could not be read ({reading.summary()}). "
            f"Give its marks their values, with {preview} beside you."
        )
    scale = f"{layout.scale.low:g} to {layout.scale.high:g} {file.unit or '(unit unread)'}"
    return f"Wrote {out}: {scale}, now {reading.summary()}. Check it against {preview}."


def _only(analyses: list[DialAnalysis], photo: Path) -> DialAnalysis:
    fitting = [s for s in analyses if not s.reading.status.endswith("_mismatch")] or analyses
    if len(fitting) > 1:
        boxes = [",".join(f"{side:.0f}" for side in s.reading.box or ()) for s in fitting]
        raise ConfigError(f"{photo} shows {len(boxes)} dials. Give --box {' or '.join(boxes)}.")
    return fitting[0]


def _marks(maps: DialMaps, layout: Layout) -> list[FileMark]:
    """The scale's own; with no scale, its ends and long ticks, for a person to give values."""
    graduation, scale = layout.graduation, layout.scale
    angles = [graduation.start + knot.position for knot in graduation.knots]
    if scale is None and len(maps.majors):
        first, last = angles
        ticks, radii = maps.face.polar(maps.majors)
        for tick in np.sort((ticks[np.abs(radii - 1) < 0.2] - first) % (2 * np.pi)) + first:
            if angles[-2] + _SAME_TICK_RAD < tick < last - _SAME_TICK_RAD:
                angles.insert(-1, tick)
    middle = (angles[0] + angles[-1]) / 2
    turns = signed(middle) - middle
    shares = [knot.share if graduation.clockwise else 1 - knot.share for knot in graduation.knots]
    values = [scale.value_of(share) for share in shares] if scale else []
    # Shares are rounded, so a value is only good to a few digits of the span.
    digits = 4 - math.floor(math.log10(scale.span)) if scale else 0
    return [
        FileMark(
            angle_deg=math.degrees(angle + turns),
            value=round(values[index], digits) + 0.0 if values else None,
        )
        for index, angle in enumerate(angles)
    ]


def _write_preview(path: Path, image: Image, maps: DialMaps, marks: list[FileMark]) -> None:
    """The dial enlarged, with room around it for a protractor."""
    scale, origin = maps.to_image.diagonal(), maps.to_image[:, 2]
    step = 1.25 * len(maps.crop) * scale.max() / _PREVIEW_PX
    corner = origin + scale * len(maps.crop) / 2 - step * _PREVIEW_PX / 2
    picture = resample(image, np.column_stack([np.eye(2) * step, corner]), (_PREVIEW_PX,) * 2)

    def place(angles_deg: Array, radius: float) -> Array:
        in_photo = maps.face.pixels(np.radians(angles_deg), radius) * scale + origin
        return np.asarray((in_photo - corner) / step)

    write_picture(path, protractor(picture, place, [(m.angle_deg, m.value) for m in marks]))
