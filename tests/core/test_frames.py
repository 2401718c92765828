import numpy as np
import pytest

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
