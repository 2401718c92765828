"""No instrument is read under two names, nor under a name that may be another's."""

from itertools import product

import numpy as np
import pytest

from helmsight.calibration.dial import DialSetup
from helmsight.perception.panel.assignment import Spot, assign
from helmsight.rendering.dial.plain import plain_dial

from panels import BOXES, DIAL, dual_dial, follower, near, played, statuses, values, view
from support import BOX, photograph, wall

SPOTS = [Spot((100 * n, 0, 100 * n + 90, 90)) for n in range(4)]
PSI = plain_dial(range(0, 61, 10), "psi")
PORT, STARBOARD = (DialSetup(name, None, 0, 10) for name in ("port", "stbd"))


def picture(*dials):
    """Each is a dial and its value, or None for an empty place."""
    return wall((840, 480), [(*dial, box) for dial, box in zip(dials, BOXES, strict=False) if dial])


def assigned(**options):
    found = assign({name: [SPOTS[n] for n in own] for name, own in options.items()})
    return {name: SPOTS.index(spot) for name, spot in found.items()}


def test_a_gauge_gets_what_the_others_leave_it():
    assert assigned(a=[0], b=[0, 1], c=[1, 2]) == {"a": 0, "b": 1, "c": 2}
    assert assigned(a=[0], b=[0], c=[0, 1], d=[]) == {"c": 1}
    assert assigned(a=[0, 1], b=[0, 1], c=[0, 1, 2]) == {"c": 2}


@pytest.mark.parametrize("seed", range(5))
def test_a_gauge_is_assigned_just_when_every_fullest_assignment_agrees(seed):
    for fits in np.random.default_rng(seed).random((30, 4, 4)) < 0.4:
        options = dict(zip("abcd", (np.flatnonzero(row).tolist() for row in fits), strict=True))
        ways = [
            {(name, n) for name, n in zip(options, way, strict=True) if n is not None}
            for way in product(*([None, *own] for own in options.values()))
        ]
        ways = [way for way in ways if len({n for _, n in way}) == len(way)]
        most = max(map(len, ways))
        assert assigned(**options) == dict(set.intersection(*(w for w in ways if len(w) == most)))


def test_a_loose_box_is_the_same_dial_but_a_sub_dial_is_not():
    dial = Spot((0, 0, 400, 400), (200, 200))
    assert dial.is_same(Spot((80, 80, 320, 320), (202, 199)))
    assert not dial.is_same(Spot((80, 140, 320, 400), (200, 300)))


@pytest.mark.parametrize("count", [1, 2])
def test_two_gauges_of_one_range_and_no_boxes_have_no_value(shipped, count):
    frames = played(follower(shipped, [PORT, STARBOARD]), [picture(*[(DIAL, 5)] * count)] * 8)
    assert {(r.status, r.value) for frame in frames for r in frame} == {("ambiguous", None)}


def test_the_dial_that_neither_may_have_is_still_read_under_a_number(shipped):
    following = follower(shipped, [PORT, STARBOARD], discover=True)
    last = played(following, [picture((DIAL, 5))] * 4)[-1]
    assert [reading.label for reading in last] == ["port", "stbd", "dial 1"]
    assert values(last) == near(None, None, 5)


@pytest.mark.parametrize("order", [1, -1])
def test_gauges_of_different_ranges_each_get_their_own_dial(shipped, order):
    gauges = [PORT, DialSetup("air", None, 0, 60)][::order]
    last = played(follower(shipped, gauges), [picture((PSI, 40), (DIAL, 3))] * 4)[-1]
    assert {r.name: r.value for r in last} == pytest.approx({"port": 3, "air": 40}, rel=0.03)


def test_a_gauge_with_nothing_given_gets_the_dial_that_is_left(shipped):
    following = follower(shipped, [DialSetup("any"), PORT])
    last = played(following, [picture((PSI, 40), (DIAL, 3))] * 4)[-1]
    assert values(last) == pytest.approx([40, 3], rel=0.03)


def test_a_gauge_with_no_box_never_takes_the_dial_in_anothers_box(shipped):
    following = follower(shipped, [PORT, DialSetup("stbd", BOXES[0], 0, 10)])
    for frame in played(following, [picture((DIAL, 5))] * 6):
        assert (statuses(frame), values(frame)) == (["ambiguous", "ok"], near(None, 5))
    both = picture((DIAL, 5), None, (DIAL, 8))
    assert values(played(following, [both] * 4, start_s=1.2)[-1]) == near(8, 5)


def test_two_gauges_that_were_given_one_box_both_read_it_through_a_knock(shipped):
    loose = np.add(BOXES[0], (-12, -12, 12, 12)).tolist()
    gauges = [DialSetup("a", BOXES[0], 0, 10), DialSetup("b", loose), DialSetup("c", BOXES[1])]
    frames = played(follower(shipped, gauges), [view()] * 6 + [view(shift=(30, -20))] * 4)
    assert not any("ambiguous" in statuses(frame) for frame in frames)
    assert values(frames[-1]) == near(2, 2, 5)


def test_two_gauges_may_be_given_the_two_rings_of_a_dual_scale(shipped):
    gauges = [DialSetup("psi", BOX, 0, 150), DialSetup("bar", BOX, unit="bar")]
    last = played(follower(shipped, gauges), [photograph(dual_dial(), 72.5)] * 6)[-1]
    assert values(last) == pytest.approx([72.5, 5], rel=0.04)
