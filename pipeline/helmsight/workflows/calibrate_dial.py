"""`helmsight calibrate dial`: a photo to a dial file and its preview."""

import math
from pathlib import Path

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.calibration.dial_file import DialFile, FileMark
from helmsight.core.arrays import Array, Image
from helmsight.core.errors import ConfigError, InputError
from helmsight.core.paths import refuse_existing, refuse_overwriting
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.outputs.pictures import write_picture
from helmsight.outputs.records import summary
from helmsight.perception.gauge.layout import signed
from helmsight.perception.gauge.look import Look
from helmsight.perception.gauge.maps import resample
from helmsight.perception.gauge.reader import DialReader, Study
from helmsight.perception.gauge.readout import Layout
from helmsight.perception.gauge.table import landmarks
from helmsight.rendering.overlay import protractor
from helmsight.sources.images import read_image

_PREVIEW_PX = 900
_SAME_TICK_RAD = 0.06


def calibrate_dial(
    photo: Path, out: Path, given: DialSetup, options: EngineOptions, *, force: bool
) -> str:
    """Returns what to tell the operator."""
    preview = out.with_name(f"{out.stem}.preview.jpg")
    refuse_overwriting([out, preview], [photo])
    refuse_existing(out, force=force)
    image = read_image(photo)
    with EngineSet(options) as engines:
        study = _only(DialReader.open(engines.open).read(image, given), photo)
    look, layout, reading = study.look, study.layout, study.reading
    if look is None or layout is None:
        raise InputError(
            f"No dial could be made out in {photo} ({summary(reading)}). "
            "Give --box, or a sharper photo."
        )
    marks = _marks(look, layout)
    file = DialFile(
        image_size=(image.shape[1], len(image)),
        box=reading.box,
        unit=layout.scale.unit if layout.scale else given.unit,
        marks=marks,
        landmarks=[(x.name, math.degrees(x.angle_rad)) for x in landmarks(look, study.texts)],
    )
    _write_preview(preview, image, look, marks)
    out.write_text(file.text(), encoding="utf-8")
    if layout.scale is None:
        return (
            f"Wrote {out}, but the scale could not be read ({summary(reading)}). "
            f"Give its marks their values, with {preview} beside you."
        )
    scale = f"{layout.scale.low:g} to {layout.scale.high:g} {file.unit or '(unit unread)'}"
    return f"Wrote {out}: {scale}, now {summary(reading)}. Check it against {preview}."


def _only(studies: list[Study], photo: Path) -> Study:
    fitting = [s for s in studies if not s.reading.status.endswith("_mismatch")] or studies
    if len(fitting) > 1:
        boxes = [",".join(f"{side:.0f}" for side in s.reading.box or ()) for s in fitting]
        raise ConfigError(f"{photo} shows {len(boxes)} dials. Give --box {' or '.join(boxes)}.")
    return fitting[0]


def _marks(look: Look, layout: Layout) -> list[FileMark]:
    """The scale's own; with no scale, its ends and long ticks, for a person to give values."""
    graduation, scale = layout.graduation, layout.scale
    angles = [graduation.start + knot.position for knot in graduation.knots]
    if scale is None and len(look.majors):
        first, last = angles
        ticks, radii = look.face.polar(look.majors)
        for tick in np.sort((ticks[np.abs(radii - 1) < 0.2] - first) % (2 * np.pi)) + first:
            if angles[-2] + _SAME_TICK_RAD < tick < last - _SAME_TICK_RAD:
                angles.insert(-1, tick)
    middle = (angles[0] + angles[-1]) / 2
    turns = signed(middle) - middle
    shares = [knot.share if graduation.clockwise else 1 - knot.share for knot in graduation.knots]
    values = [scale.low + scale.span * share for share in shares] if scale else []
    # Shares are rounded, so a value is only good to a few digits of the span.
    digits = 4 - math.floor(math.log10(scale.span)) if scale else 0
    return [
        FileMark(
            angle_deg=math.degrees(angle + turns),
            value=round(values[index], digits) + 0.0 if values else None,
        )
        for index, angle in enumerate(angles)
    ]


def _write_preview(path: Path, image: Image, look: Look, marks: list[FileMark]) -> None:
    """The dial enlarged, with room around it for a protractor."""
    scale, origin = look.to_image.diagonal(), look.to_image[:, 2]
    step = 1.25 * len(look.crop) * scale.max() / _PREVIEW_PX
    corner = origin + scale * len(look.crop) / 2 - step * _PREVIEW_PX / 2
    picture = resample(image, np.column_stack([np.eye(2) * step, corner]), _PREVIEW_PX)

    def place(angles_deg: Array, radius: float) -> Array:
        in_photo = look.face.pixels(np.radians(angles_deg), radius) * scale + origin
        return np.asarray((in_photo - corner) / step)

    write_picture(path, protractor(picture, place, [(m.angle_deg, m.value) for m in marks]))
