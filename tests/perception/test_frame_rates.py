"""A panel reaches each state at the same second, aboard at 5 Hz and in a replay at 25 Hz."""

from functools import cache
from itertools import groupby

import numpy as np
import pytest

from helmsight.calibration.dial import DialSetup
from helmsight.core.engine import Intercepted
from helmsight.rendering.dial.plain import plain_dial

from panels import BOXES, DIAL, PITCH, follower, never_wrong, view
from support import wall

LABELS = ("PORT", 90, 90), ("MAIN 2", 340, 440), ("AUX", 630, 90)
DIALS = {
    "-": None,
    "bar": DIAL,
    "psi": plain_dial(range(0, 61, 10), "psi", dark=True),
    "renumbered": plain_dial(range(0, 26, 5), "bar"),
}
# Two frames aboard: one until the change is seen, and one that confirms it.
SAME_MOMENT_S = 0.41
# A scale is settled by frames that agree, and those come sooner at a higher rate: four frames.
SAME_MOMENT_LEARNT_S = 0.81


@cache
def picture(words):
    dials = zip((DIALS[word] for word in words.split()), BOXES, strict=False)
    return wall((840, 480), [(x, x.scales[0].values[2], box) for x, box in dials if x], LABELS)


def changes(following, voyage, hz):
    """When each new state began. `voyage` gives the picture that is seen until each second."""
    frames = []
    for now_s in (n / hz for n in range(round(max(voyage) * hz))):
        readings = following.update(picture(voyage[min(s for s in voyage if s > now_s)]), now_s)
        if not any(reading.status in ("learning", "outlier") for reading in readings):
            frames.append((now_s, [(r.label, r.status, r.max) for r in readings]))
    return [next(run) for _, run in groupby(frames, key=lambda frame: frame[1])]


NAMED = [DialSetup("oil", BOXES[0])]
VOYAGES = {
    "taken away and put back": (NAMED, {1.5: "bar", 5.1: "-", 7: "bar"}, 3),
    "exchanged for another": (NAMED, {1.5: "bar", 4: "psi"}, 2),
    "only the periodic check can tell": (NAMED, {3: "bar", 11.5: "renumbered"}, 2),
    "one comes, and one goes": ([], {1.5: "bar", 3.5: "bar psi", 8: "- psi"}, 4),
}


@pytest.mark.parametrize("name", VOYAGES)
def test_states_come_at_the_same_seconds(shipped, name):
    dials, voyage, states = VOYAGES[name]
    slow, fast = (changes(follower(shipped, dials, not dials), voyage, hz) for hz in (5, 25))
    assert len(slow) == states
    slack_s = SAME_MOMENT_LEARNT_S if name == "exchanged for another" else SAME_MOMENT_S
    assert fast == [(pytest.approx(began_s, abs=slack_s), state) for began_s, state in slow]


@pytest.mark.parametrize("hz", [5, 25])
def test_a_scale_that_has_failed_its_check_gives_no_further_value(shipped, hz):
    following = follower(shipped, [], discover=True)
    readings = [
        following.update(picture("bar" if n < 3 * hz else "renumbered"), n / hz)[0]
        for n in range(11 * hz)
    ]
    failed = [reading.status for reading in readings].index("outlier")
    assert failed / hz == pytest.approx(10, abs=0.21)
    assert {reading.max for reading in readings[failed:] if reading.value is not None} == {25}


@pytest.mark.parametrize("hz", [5, 25])
def test_a_missing_dial_is_sought_in_every_frame_for_two_seconds_and_then_less_often(shipped, hz):
    runs, sought_s = [], []

    def noted(engine, inputs):
        runs.append(engine)
        return engine.run(**inputs)

    macunet = Intercepted(shipped("macunet"), noted)
    following = follower(lambda name: macunet if name == "macunet" else shipped(name), NAMED)
    for now_s in (n / hz for n in range(4 * hz)):
        runs.clear()
        following.update(picture("-"), now_s)
        if runs:
            sought_s.append(now_s)
    assert sought_s[: 2 * hz] == [n / hz for n in range(2 * hz)]
    assert np.diff(sought_s[-4:]) == pytest.approx([0.4] * 3)


@pytest.mark.parametrize(("hz", "before"), [(5, 2), (25, 10)])
def test_a_knock_just_after_the_start_puts_no_gauge_on_its_twin(shipped, hz, before):
    following = follower(shipped, [DialSetup("b", BOXES[1], 0, 10)])
    pictures = [view(labels=())] * before + [view(shift=(PITCH, 0), labels=())] * 8
    frames = [following.update(picture, n / hz) for n, picture in enumerate(pictures)]
    assert frames[before - 1][0].status == "ok"
    assert never_wrong(frames, [5])
