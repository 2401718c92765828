"""What light, air and a cheap camera do to a picture."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array, Image
from helmsight.core.frames import as_jpeg


def smooth_field(rng: Generator, shape: tuple[int, ...], rows: int, columns: int) -> Array:
    """Band-limited noise of about unit deviation, float32 (height, width)."""
    knots = rng.standard_normal((rows, columns), dtype=np.float32)
    return cv2.resize(knots, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def blend(under: Image, over: Image | Array, opacity: Array) -> Image:
    """Lay a picture, or one BGR colour, on `under`; `opacity` is (height, width) in 0..1."""
    if over.ndim == 1:
        over = flat(under.shape, over)
    opacity = opacity.astype(np.float32, copy=False)
    return cv2.blendLinear(over, under, opacity, 1 - opacity)


def flat(shape: tuple[int, ...], colour: Array) -> Image:
    pixel = np.clip(colour, 0, 255).astype(np.uint8).reshape(1, 1, 3)
    return cv2.repeat(pixel, shape[0], shape[1])


def tint(rng: Generator, low: float, high: float, cast: float = 8) -> Array:
    """A grey between two levels, with a slight colour cast."""
    return np.asarray(np.clip(rng.uniform(low, high) + rng.normal(0, cast, 3), 0, 255))


def grade(image: Image, rng: Generator, strength: float = 1.0) -> Image:
    """Random exposure, gamma, white balance, black level and saturation."""
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.25 * strength))
    gain = np.exp(rng.normal(-0.03, 0.17 * strength) + rng.normal(0, 0.06 * strength, 3))
    lift = rng.uniform(-0.06, 0.1) * strength
    table = np.clip((lift + levels * gain * (1 - lift)) * 255, 0, 255).astype(np.uint8)
    saturation = 0.0 if rng.random() < 0.08 else rng.uniform(0.5, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    return cv2.LUT(cv2.transform(image, mix), table[None])


def glare(image: Image, rng: Generator, radius: float) -> Image:
    """A lamp or the sun; `radius` is a share of the picture's width."""
    height, width = image.shape[:2]
    across = (np.arange(width) / width - rng.uniform(0.1, 0.9)) / radius
    down = (np.arange(height) / height - rng.uniform(0.1, 0.9)) / radius * rng.uniform(0.6, 1.6)
    spot = np.outer(np.exp(-(down**2)), np.exp(-(across**2))) * rng.uniform(0.5, 1.3)
    return blend(image, tint(rng, 240, 255), np.minimum(spot, 1))


def streak(image: Image, rng: Generator) -> Image:
    """The reflection of a strip light, somewhere across the picture."""
    size = np.array(image.shape[1::-1])
    start = rng.uniform(0.2, 0.8, 2) * size
    ends = np.array([start, start + rng.normal(0, 0.25, 2) * size]).astype(np.int32)
    line: Array = np.zeros(image.shape[:2], np.uint8)
    cv2.polylines(line, [ends], False, 255, 1 + int(rng.uniform(0, 0.03) * size[0]))
    opacity = cv2.blur(line, [int(rng.integers(2, 7))] * 2) * np.float32(rng.uniform(0.4, 1) / 255)
    return blend(image, tint(rng, 235, 255), opacity)


def grime(image: Image, rng: Generator) -> Image:
    """Specks of dirt, rust or dew, thicker in some places than in others."""
    cells = int(rng.integers(20, 110))
    field = smooth_field(rng, image.shape, cells, cells) + 0.6 * smooth_field(
        rng, image.shape, 4, 4
    )
    opacity = np.clip((field - rng.uniform(1, 2.4)) * 1.5, 0, rng.uniform(0.2, 0.8))
    return blend(image, tint(rng, 20, 255, 18), opacity)


def shake(image: Image, rng: Generator, length_px: float) -> Image:
    """The blur of a camera that moves."""
    kernel: Array = np.zeros((2 * int(length_px / 2) + 3,) * 2, np.uint8)
    turn = rng.uniform(0, np.pi)
    ends = len(kernel) // 2 + np.outer([-1, 1], [np.cos(turn), np.sin(turn)]) * length_px / 2
    cv2.polylines(kernel, [ends.round().astype(np.int32)], False, 255, 1, cv2.LINE_AA)
    return cv2.filter2D(image, -1, kernel / np.float32(kernel.sum()))


def add_noise(image: Image, rng: Generator, deviation: float) -> Image:
    grain = _grain()
    start = int(rng.integers(grain.size // 2))
    noise = np.resize(grain[start : start + image.size], image.shape)
    return cv2.addWeighted(image, 1, noise, deviation / 32, 0, dtype=cv2.CV_8U)


@cache
def _grain() -> Array:
    """Drawing fresh normal noise would cost more than the rest of a rendered sample."""
    return np.random.default_rng(0).normal(0, 32, 1 << 21).clip(-127, 127).astype(np.int8)


def compress(image: Image, quality: int) -> Image:
    encoded = as_jpeg(image, quality)
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def soften(image: Image, scale: float) -> Image:
    """The picture as a camera with `scale` times the pixels each way would give it."""
    small = cv2.resize(cv2.GaussianBlur(image, (0, 0), 0.4 / scale), None, fx=scale, fy=scale)
    return cv2.resize(small, image.shape[1::-1])
