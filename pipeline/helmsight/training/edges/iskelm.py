"""Fitting ISKELM, to one image and its edge map as in the paper, or to segmented images."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.core.errors import ConfigError, InputError
from helmsight.engines.iskelm_file import save_arrays
from helmsight.evaluation.boundaries import boundaries, load_segmented
from helmsight.perception.edges.iskelm import KernelMachine, measures
from helmsight.sources.images import read_image

_SAMPLES = 2000
_WIDTH, _PENALTY = 2.0, 1.0
_LEAST_EDGE_PIXELS = 20
_CLEAR = np.ones((5, 5), np.uint8)  # A pixel this near an edge is an example of neither class.


def train_iskelm(data: Path, edge_map: Path | None, out: Path, seed: int) -> Path:
    if edge_map:
        pairs = [_pair(data, edge_map)]
    elif data.is_dir():
        pairs = [(x.image, boundaries(x.regions).mean(0) >= 0.5) for x in load_segmented(data)]
    else:
        raise ConfigError(f"ISKELM needs the edge map of {data}. Give that after the image.")
    machine = fit(pairs, np.random.default_rng(seed))
    out.mkdir(parents=True, exist_ok=True)
    return save_arrays(vars(machine), out)


def _pair(photo: Path, edge_map: Path) -> tuple[Image, Array]:
    image, marks = read_image(photo), cv2.cvtColor(read_image(edge_map), cv2.COLOR_BGR2GRAY)
    if marks.shape != image.shape[:2]:
        raise InputError(f"{edge_map} is not the size of {photo}. Draw it over that picture.")
    # Edges are the rarer tone, be they white on black or black on white.
    bright = marks > marks.max() / 2
    return image, bright if bright.mean() < 0.5 else ~bright


def fit(pairs: Sequence[tuple[Image, Array]], rng: np.random.Generator) -> KernelMachine:
    """On equally many edge pixels and others, drawn at random."""
    samples, targets = [], []
    for image, edges in pairs:
        features = np.dstack(measures(image))
        classes = features[cv2.dilate(edges.astype(np.uint8), _CLEAR) == 0], features[edges]
        count = min(max(_SAMPLES // 2 // len(pairs), 1), *map(len, classes))
        samples += [rng.choice(pixels, count, replace=False) for pixels in classes]
        targets += [0.0] * count + [1.0] * count
    if len(targets) < 2 * _LEAST_EDGE_PIXELS:
        raise InputError(
            f"The edge map needs {_LEAST_EDGE_PIXELS} edge pixels, and as many others."
        )
    return KernelMachine.fit(
        np.concatenate(samples).astype(float), np.array(targets), _WIDTH, _PENALTY
    )
