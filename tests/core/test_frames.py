import numpy as np
import pytest

from helmsight.core.depth import BitDepth
from helmsight.core.errors import InputError
from helmsight.core.frames import as_bgr

GREY = np.arange(256, dtype=np.uint8).reshape(16, 16)


@pytest.mark.parametrize(
    "pixels",
    [GREY, GREY[..., None], np.dstack([GREY] * 4), GREY * np.uint16(257), GREY * np.uint16(16)],
    ids=["grey", "one channel", "alpha", "16 bits", "12 bits"],
)
def test_every_usual_layout_becomes_bgr(pixels):
    assert np.array_equal(as_bgr(pixels), np.dstack([GREY] * 3))


@pytest.mark.parametrize("pixels", [None, GREY / 255, GREY[:0], np.zeros((4, 4, 2), np.uint8)])
def test_anything_else_is_refused(pixels):
    with pytest.raises(InputError, match="Expected a uint8 image"):
        as_bgr(pixels)


def ten_bits(level):
    return np.full((60, 80), 4 * level, np.uint16)


def test_a_hot_pixel_does_not_darken_a_16_bit_frame():
    pixels = ten_bits(250)
    pixels[10, 10] = pixels[30:33, 40:43] = 4095
    assert np.median(as_bgr(pixels)) == 250


def test_a_stream_keeps_its_depth_when_it_gets_dark():
    depth = BitDepth()
    assert [as_bgr(ten_bits(level), depth).max() for level in (250, 40, 250)] == [250, 40, 250]


def test_it_keeps_it_through_a_long_night_and_a_garbled_frame():
    depth, garbled = BitDepth(), ten_bits(250)
    garbled[-4:] = np.random.default_rng(0).integers(0, 1 << 16, (4, 80))
    frames = [*[ten_bits(250)] * 8, garbled, *[ten_bits(250)] * 30, *[ten_bits(40)] * 100]
    levels = [as_bgr(pixels, depth)[0, 0, 0] for pixels in frames]
    assert levels[9:] == [250] * 30 + [40] * 100
