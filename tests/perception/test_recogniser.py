import numpy as np
import pytest

from helmsight.perception.gauge.text.recogniser import decode, strips


def test_the_decoder_adds_up_the_paths_of_one_text():
    steps = [[("1", 1.0)], [("1", 0.3), ("_", 0.3), (".", 0.4)], [("5", 1.0)]]
    assert decode(steps) == pytest.approx({"15": 0.6, "1.5": 0.4})
    assert list(decode([[("0", 1.0)], [("_", 1.0)], [("0", 1.0)]])) == ["00"]


def test_every_crop_lies_whole_on_one_strip():
    rng = np.random.default_rng(1)
    crops = [np.full((24, 4 * rng.integers(7, 31)), n + 1, np.uint8) for n in range(40)]
    seen = {}
    for strip, places in strips(crops, 320):
        seen |= {n: strip[:, 4 * at.start : 4 * at.stop, 0] for n, at in places.items()}
    assert all(np.array_equal(seen[n], crop) for n, crop in enumerate(crops))
