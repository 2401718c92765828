"""Real dials to learn from: as people labelled them, or as the shipped models read them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Array, Box, Image
from helmsight.core.status import Status
from helmsight.engines.catalogue import model_path
from helmsight.engines.onnx_engine import OnnxEngine
from helmsight.evaluation.datasets import GaugeLabel, load_labels
from helmsight.perception.gauge.geometry.ends import signed
from helmsight.perception.gauge.reader import DialReader
from helmsight.rendering.dial import hazards
from helmsight.training.gauge import shots
from helmsight.training.recipe import WithSources

_SAME_END_RAD = 0.05


class DialRecipe(WithSources):
    more: list[str] = []
    """More labelled folders, relative to the data folder. Missing ones are passed over."""

    def labels(self, data: Path) -> list[GaugeLabel]:
        folders = [data, *(data / name for name in self.more if (data / name).is_dir())]
        return self.kept(x for folder in folders for x in load_labels(folder, GaugeLabel))


@dataclass(frozen=True)
class ReadDial:
    """A photo that the shipped models read. It is shown again, turned and spoiled."""

    image: Image
    image_from_plane: Array
    ends_rad: tuple[float, float]
    needle_rad: float
    is_plain: bool
    """Whether its needle can be told from a drag pointer by its colour."""

    def spoiled(self, rng: Generator, backdrops: list[Image]) -> tuple[Image, Array, Array]:
        """The picture, its homography from the dial's plane, and what `shots.spoil` returns."""
        image, warp = warped(rng, self.image)
        view = warp @ self.image_from_plane
        if self.is_plain and rng.random() < 0.2:
            for mark in hazards.drag_pointer(rng, rng.uniform(*self.ends_rad)):
                mark.paint(image, view)
        return image, view, shots.spoil(image, rng, view, self.needle_rad, backdrops, 0.2)


def warped(rng: Generator, crop: Image) -> tuple[Image, Array]:
    """A square crop, turned and tilted at random, and the homography that does it."""
    size = len(crop)
    turn = rng.uniform(-180, 180) if rng.random() < 0.6 else rng.normal(0, 8)
    affine = cv2.getRotationMatrix2D((size / 2, size / 2), turn, rng.uniform(0.9, 1.08))
    corners = np.array([[0, 0], [size, 0], [size, size], [0, size]], np.float32)
    moved = corners + rng.normal(0, 0.025 * size, (4, 2)).astype(np.float32)
    view = cv2.getPerspectiveTransform(corners, moved) @ np.vstack([affine, (0, 0, 1)])
    return cv2.warpPerspective(crop, view, (size, size), borderMode=cv2.BORDER_REPLICATE), view


def read_dials(labels: Iterable[GaugeLabel]) -> list[ReadDial]:
    """The boxed dials whose numerals bear out the ends that MacuNet sees."""
    reader = DialReader.open(lambda name: OnnxEngine(model_path(name)))
    return [
        dial
        for label in labels
        if label.mask is None
        for dial in _read(reader, label.read(), [x.box for x in label.dials if x.box])
    ]


def _read(reader: DialReader, image: Image, boxes: list[Box]) -> Iterator[ReadDial]:
    for box in boxes:
        analysis = reader.analyse(image, box, DialSetup())
        maps, layout = analysis.maps, analysis.layout
        if analysis.reading.value is None or not maps or not layout:
            continue
        apart = signed(np.subtract(layout.graduation.ends_rad(), maps.ends.span()))
        if isinstance(pointer := maps.pointer, Status) or np.abs(apart).max() > _SAME_END_RAD:
            continue
        face = maps.face
        to_plane = np.block([[face.stretch, np.zeros((2, 1))], [face.lean, 1]])
        view = np.block([[np.eye(2), face.pivot[:, None]], [0, 0, 1]]) @ np.linalg.inv(to_plane)
        yield ReadDial(maps.crop, view, maps.ends.span(), pointer.angle_rad, not pointer.is_red)
