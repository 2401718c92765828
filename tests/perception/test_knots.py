import numpy as np
import pytest

from helmsight.perception.gauge.geometry.ends import TURN, Ends
from helmsight.perception.gauge.scale.knots import Anchor, fit_knots


def test_a_full_circle_ends_where_it_starts_though_another_rings_ticks_lie_near():
    ticks = {0.9: -0.12, 1.0: -0.24}
    anchors = [
        Anchor(share, share, share, [share + ticks.get(share, 0) / TURN])
        for share in np.arange(1, 11) / 10
    ]
    knots = fit_knots(anchors, Ends(0, TURN))
    assert knots[-1].position - knots[0].position == pytest.approx(TURN, abs=0.02)
