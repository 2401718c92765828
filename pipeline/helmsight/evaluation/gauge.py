"""Scoring gauge readings and MacuNet's masks against labels."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from pydantic import ValidationError

from helmsight import GaugeReader
from helmsight.core.arrays import Array, Box
from helmsight.core.engine import Engine
from helmsight.core.errors import InputError
from helmsight.core.paths import read_settings_text
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.units import Unit, parse_unit
from helmsight.engines.loader import EngineSet
from helmsight.evaluation.datasets import ClipLabel, DialLabel, GaugeLabel
from helmsight.evaluation.figures import Figures, share
from helmsight.evaluation.scene import class_ious
from helmsight.perception.gauge.geometry.maps import stretch_box
from helmsight.perception.panel.boxes import overlap
from helmsight.sources.images import list_images, read_image
from helmsight.sources.recordings import open_recording
from helmsight.tasks.job import Job
from helmsight.tasks.table import task_setup

WRONG_SHARE = 0.05
"""Of the span: a value that is further out is wrong."""


def score_readings(reader: GaugeReader, labels: Sequence[GaugeLabel]) -> Figures:
    """Each labelled reading, given its box and range. Errors are shares of the span."""
    errors, sds = [], []
    for label in labels:
        image = label.read()
        for dial in label.dials:
            if dial.value is None or dial.min is None or dial.max is None:
                continue
            (reading,) = reader.read(image, dial.box_in(image), dial.min, dial.max)
            span = dial.max - dial.min
            errors.append(
                np.inf if reading.value is None else abs(reading.value - dial.value) / span
            )
            sds.append((reading.sd or 0) / span)
    error = np.array(errors)
    covered = (error <= 2 * np.array(sds))[np.isfinite(error)]
    return {**_error_shares(error), "within_twice_sd": share(covered)}


def score_unaided(reader: GaugeReader, labels: Sequence[GaugeLabel]) -> Figures:
    """Whole images, with nothing given. Readings of a dual scale's inner ring are left out."""
    found: list[bool] = []
    filling: list[bool] = []
    errors, units, extra = [], [], 0
    for label in labels:
        image = label.read()
        readings = [reading for reading in reader.read(image) if reading.box]
        matches = [on_box(readings, dial.box_in(image)) for dial in label.dials]
        extra += sum(r.value is not None and r not in matches for r in readings)
        for dial, reading in zip(label.dials, matches, strict=True):
            (found if dial.box else filling).append(reading is not None)
            if dial.value is None or dial.min is None or dial.max is None or dial.inner_ring:
                continue
            unit, factor = parse_unit(dial.unit), printed_factor(dial)
            value = np.inf if reading is None or reading.value is None else reading.value / factor
            errors.append(abs(value - dial.value) / (dial.max - dial.min))
            read = parse_unit(reading.unit if reading else None)
            if unit or read:
                units.append((unit is not None, read is not None, _same_unit(unit, read)))
    printed, named, right = np.reshape(units, (-1, 3)).astype(bool).T
    return {
        "dials_found": share(found),
        "tight_crops_found": share(filling),
        **_error_shares(np.array(errors)),
        "units_read": share(right[printed]),
        "units_wrong": share(named & ~right),
        "values_of_unlabelled_dials": extra,
    }


def printed_factor(dial: DialLabel) -> float:
    """From a label's value, which is as the numerals have it, to a reading's."""
    unit = parse_unit(dial.unit)
    return unit.factor if unit and unit.name.startswith("x") else 1


def on_box(readings: Sequence[GaugeReading], box: Box) -> GaugeReading | None:
    overlaps = [overlap(reading.box, box) if reading.box else 0 for reading in readings]
    return readings[int(np.argmax(overlaps))] if max(overlaps, default=0) >= 0.5 else None


def _same_unit(labelled: Unit | None, read: Unit | None) -> bool:
    """A hygrometer marked % is labelled %RH, and a tachometer with its multiplier."""
    same = {"%RH": "%", "x100rpm": "rpm", "x1000rpm": "rpm"}
    names = {unit and same.get(unit.name, unit.name) for unit in (labelled, read)}
    return len(names) == 1


def _error_shares(error: Array) -> Figures:
    answered = np.isfinite(error)
    return {
        "within_2_percent": share(error <= 0.02),
        "answered": share(answered),
        "answered_over_5_percent": share(answered & (error > WRONG_SHARE)),
    }


def score_empty(reader: GaugeReader, folders: Sequence[Path]) -> Figures:
    """Pictures that show no dial."""
    found = [reader.read(read_image(path)) for folder in folders for path in list_images(folder)]
    return {
        "with_a_value": share([any(r.value is not None for r in rs) for rs in found]),
        "with_a_box": share([any(r.box for r in rs) for rs in found]),
    }


def score_clip(path: Path, engines: EngineSet) -> Figures:
    """A video through the service's own task, with nothing given."""
    try:
        label = ClipLabel.model_validate_json(read_settings_text(path))
    except ValidationError as error:
        raise InputError(f"{path} is not a clip's labels. See docs/training.md.") from error
    job, values = Job(task_setup("gauge", "clip"), engines.open), []
    for frame in open_recording(path.parent / label.clip).whole_frames():
        first = job.process(frame)[0]
        values.append(first.value if isinstance(first, GaugeReading) else None)
    answers = np.append(np.array(values, float), np.full(max(label.readings, default=0), np.nan))
    errors = [
        abs(answers[n] - value) / (label.max - label.min) for n, value in label.readings.items()
    ]
    return {
        **_error_shares(np.array(errors)),
        "all_frames_answered": share([value is not None for value in values]),
    }


def score_masks(macunet: Engine, labels: Sequence[GaugeLabel]) -> Figures:
    """IoU over all pixels of all masks, at the masks' own resolution."""
    overlaps = np.zeros((2, 3))
    for label in labels:
        truth = label.read_mask()
        if truth is None:
            continue
        size = truth.shape[::-1]
        crop, to_image = stretch_box(label.read(), (0, 0, *size), macunet.image_shape[1])
        logits = [
            cv2.warpAffine(plane, to_image, size)
            for plane in macunet.run(image=crop[None])["masks"][0]
        ]
        found = np.argmax([np.zeros(truth.shape), *logits], 0)
        known = truth < 3
        overlaps += class_ious(truth[known], found[known], 3)
    if not overlaps.any():
        return {"mean_iou": None}
    iou = overlaps[0] / np.maximum(overlaps[1], 1)
    names = ("background_iou", "tick_iou", "pointer_iou")
    return {"mean_iou": float(iou.mean()), **dict(zip(names, iou.tolist(), strict=True))}
