"""Scoring gauge readings and MacuNet's masks against labels."""

from collections.abc import Sequence

import cv2
import numpy as np

from helmsight.api import GaugeReader
from helmsight.core.engine import Engine
from helmsight.evaluation.datasets import GaugeLabel
from helmsight.evaluation.figures import Figures, share
from helmsight.perception.gauge.maps import stretch_box


def score_readings(reader: GaugeReader, labels: Sequence[GaugeLabel]) -> Figures:
    """Each labelled reading, given its box and range. Errors are shares of the span."""
    errors, sds = [], []
    for label in labels:
        for dial in label.dials:
            if dial.value is None or dial.min is None or dial.max is None:
                continue
            (reading,) = reader.read(label.read(), dial.box, dial.min, dial.max)
            span = dial.max - dial.min
            errors.append(
                np.inf if reading.value is None else abs(reading.value - dial.value) / span
            )
            sds.append((reading.sd or 0) / span)
    error = np.array(errors)
    answered = np.isfinite(error)
    return {
        "within_2_percent": share(error <= 0.02),
        "answered": share(answered),
        "answered_over_5_percent": share(answered & (error > 0.05)),
        "within_twice_sd": share((error <= 2 * np.array(sds))[answered]),
    }


def score_masks(macunet: Engine, labels: Sequence[GaugeLabel]) -> Figures:
    """IoU over all pixels of all masks, at the masks' own resolution."""
    confusion = np.zeros((3, 3))
    for label in labels:
        truth = label.read_mask()
        if truth is None:
            continue
        size = truth.shape[::-1]
        crop, to_image = stretch_box(label.read(), (0, 0, *size), macunet.input_shape[1])
        logits = [
            cv2.warpAffine(plane, to_image, size) for plane in macunet.run(crop[None])["masks"][0]
        ]
        found = np.argmax([np.zeros(truth.shape), *logits], 0)
        known = truth < 3
        confusion += np.bincount(3 * truth[known] + found[known], minlength=9).reshape(3, 3)
    if not confusion.any():
        return {"mean_iou": None}
    iou = confusion.diagonal() / np.maximum(
        confusion.sum(0) + confusion.sum(1) - confusion.diagonal(), 1
    )
    names = ("background_iou", "tick_iou", "pointer_iou")
    return {"mean_iou": float(iou.mean()), **dict(zip(names, iou.tolist(), strict=True))}
