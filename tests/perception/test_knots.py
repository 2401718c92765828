import numpy as np
import pytest

from helmsight.perception.gauge.geometry.ends import TURN, Ends
from helmsight.perception.gauge.scale.knots import fit_knots
from helmsight.perception.gauge.scale.matching import Anchor, Mark


def test_a_full_circle_ends_where_it_starts_though_another_rings_ticks_lie_near():
    ticks = {0.9: [-0.12], 1.0: [-0.24]}
    anchors = [
        Anchor(Mark("1", 1, share * TURN, 1.1, 0, ticks.get(share, [0]), []), share, 1)
        for share in np.arange(1, 11) / 10
    ]
    knots = fit_knots(anchors, Ends(0, TURN))
    assert knots[-1].position - knots[0].position == pytest.approx(TURN, abs=0.02)
