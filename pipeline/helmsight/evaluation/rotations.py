"""Scoring attitude on real open-sea frames that are turned by known rotations.

A camera that only rotates sees a homography of the same picture, whatever the scene. The true
attitude of each turned frame follows from the frame's labelled horizon and the rotation.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from helmsight.calibration.lens import Lens
from helmsight.calibration.mount import BODY_FROM_LEVEL_CAMERA, rotation
from helmsight.core.arrays import Array, Image
from helmsight.evaluation.datasets import SeaLabel
from helmsight.evaluation.figures import Figures, share
from helmsight.evaluation.sealine import Detector

HFOV_DEG = 60.0
"""The frames' true lenses are unknown, so this one is used both to turn and to measure them."""

_LEAST_WIDTH = 500  # In a narrower picture one pixel of label error is over 0.12 degrees.
_TURNS = 6
_MOST_ROLL_DEG, _MOST_PITCH_DEG = 25, 10


def open_sea_frames(labels: Sequence[SeaLabel]) -> Iterator[tuple[SeaLabel, Image]]:
    for label in labels:
        if label.points and (label.kind == "horizon" or label.horizon):
            image = label.read()
            if image.shape[1] >= _LEAST_WIDTH:
                yield label, image


def turned_views(
    label: SeaLabel, image: Image, rng: np.random.Generator
) -> Iterator[tuple[Image, Array]]:
    """Pictures, each with its true roll and pitch in degrees."""
    size = (image.shape[1], image.shape[0])
    lens = Lens.straight(size, HFOV_DEG)
    points = np.array(label.points)
    if label.horizon:
        points = np.column_stack([(0, size[0] - 1), label.horizon])
    down = np.linalg.svd(lens.rays(points))[2][-1]
    x, y, z = BODY_FROM_LEVEL_CAMERA @ down * np.sign(down[1])
    world_from_old = rotation(0, -np.arcsin(x), np.arctan2(y, z)) @ BODY_FROM_LEVEL_CAMERA
    for _ in range(_TURNS):
        roll, pitch = rng.uniform(-1, 1, 2) * (_MOST_ROLL_DEG, _MOST_PITCH_DEG)
        world_from_new = rotation(0, np.radians(pitch), np.radians(roll)) @ BODY_FROM_LEVEL_CAMERA
        warp = lens.matrix() @ world_from_new.T @ world_from_old @ np.linalg.inv(lens.matrix())
        yield (
            cv2.warpPerspective(image, warp, size, borderMode=cv2.BORDER_REPLICATE),
            np.array([roll, pitch]),
        )


def score_rotations(detector: Detector, labels: Sequence[SeaLabel]) -> Figures:
    """`detector` must assume `HFOV_DEG`. Errors are over the frames that were given angles."""
    rng = np.random.default_rng(0)
    answered, rows = [], []
    for label, image in open_sea_frames(labels):
        for view, truth in turned_views(label, image, rng):
            line = detector(view)
            answered.append(line.roll_deg is not None)
            if answered[-1]:
                errors = np.abs(np.array([line.roll_deg, line.pitch_deg]) - truth)
                rows.append([errors, [line.roll_sd_deg, line.pitch_sd_deg]])
    figures: Figures = {"answered": share(answered)}
    for name, (error, sd) in zip(("roll", "pitch"), np.array(rows).T, strict=False):
        figures[f"{name}_median_deg"] = float(np.median(error))
        figures[f"{name}_95th_percentile_deg"] = float(np.percentile(error, 95))
        figures[f"{name}_within_twice_sd"] = share(error <= 2 * sd)
        figures[f"{name}_median_sd_deg"] = float(np.median(sd))
    return figures
