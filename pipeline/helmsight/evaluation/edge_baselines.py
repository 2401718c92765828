"""The edge detectors that the papers measure themselves against. Each gives suppressed strength."""

from functools import partial

import cv2
import numpy as np

from helmsight.core.arrays import Array, Image
from helmsight.evaluation.edges import Detector
from helmsight.perception.edges.iskelm import KernelMachine, table_axes, table_edges
from helmsight.perception.edges.thinning import suppressed

_CANNY_SIGMA = 2  # As in Huang and Ran.
_CANNY_LOW = 0.4  # Of the high threshold.
_CANNY_GAIN = 16  # Keeps a smoothed gradient's fractions in Canny's 16-bit integers.
_HIDDEN = 30


def _gradients(grey: Array) -> tuple[Array, Array]:
    return cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)


def sobel(image: Image) -> Array:
    return suppressed(cv2.magnitude(*_gradients(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))))


def canny(image: Image) -> Array:
    """For each pixel, the greatest high threshold at which it is an edge."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    smooth = cv2.GaussianBlur(grey, (0, 0), _CANNY_SIGMA) * _CANNY_GAIN
    across, down = (gradient.astype(np.int16) for gradient in _gradients(smooth))
    strength = np.zeros_like(grey)
    for high in _CANNY_GAIN * np.geomspace(4, 350, 48):
        strength[cv2.Canny(across, down, _CANNY_LOW * high, high, L2gradient=True) > 0] = high
    return strength


def plain_elm(machine: KernelMachine) -> Detector:
    """A random sigmoid layer and its pseudo-inverse, on the kernel machine's own samples."""
    rng, samples = np.random.default_rng(0), machine.samples
    weights, biases = rng.uniform(-1, 1, (3, _HIDDEN)), rng.uniform(-1, 1, _HIDDEN)

    def hidden(features: Array) -> Array:
        scaled = (features - samples.mean(0)) / samples.std(0)
        return np.asarray(0.5 + 0.5 * np.tanh((scaled @ weights + biases) / 2))

    output = np.linalg.pinv(hidden(samples), 1e-5) @ machine.targets
    first, *others = table_axes()
    planes = (np.dstack(np.broadcast_arrays(level, *np.ix_(*others))) for level in first)
    table = np.clip([hidden(plane) @ output for plane in planes], 0, 1).astype(np.float32)
    return partial(_from_table, table)


def _from_table(table: Array, image: Image) -> Array:
    return suppressed(table_edges(table, image))
