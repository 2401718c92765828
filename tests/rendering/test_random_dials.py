import re

import numpy as np
import pytest

from helmsight.rendering.dial.design import random_dial
from helmsight.rendering.dial.marks import project
from helmsight.rendering.dial.shot import Pose
from helmsight.rendering.lettering import BUILT_IN


@pytest.mark.parametrize("seed", range(30))
def test_a_random_dial_fills_its_box_and_its_numerals_tell_the_truth(seed):
    dial = random_dial(np.random.default_rng(seed), (BUILT_IN,))
    box = np.array([10, 20, 200, 240.0])
    outline = project(Pose(0.6, seed, seed).homography(dial, box), dial.outline)
    assert [*outline.min(0), *outline.max(0)] == pytest.approx(box)
    for numeral in dial.scales[0].numerals:
        # The unit may follow it. A fuel gauge's 1/2 is a share, and no value.
        if number := re.match(r"[-+\d.,]+(?!/)", numeral.text):
            value = float(number[0].replace(",", "."))
            angle = np.arctan2(numeral.centre[0], -numeral.centre[1])
            assert max(np.cos(angle - dial.angle_of(v)) for v in (value, -value)) > np.cos(0.3)
