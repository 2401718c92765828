"""Dials in video, through the shipped models."""

from collections import Counter

import cv2
import numpy as np
import pytest

from helmsight.calibration.dial import DialSetup
from helmsight.core.engine import Intercepted
from helmsight.perception.panel.face_tracker import FaceTracker
from helmsight.rendering.dial.plain import plain_dial

from panels import DIAL, LABELS, NAMED, PITCH, follower, near, never_wrong, values, view
from support import wall


@pytest.fixture
def runs():
    """Of each model."""
    return Counter()


@pytest.fixture
def watch(shipped, runs):
    """Plays pictures at 10 Hz to three named gauges, or to others, and gives their readings."""
    followers, clock = [], iter(range(10**6))

    def counted(name):
        def run(engine, inputs):
            runs[name] += 1
            return engine.run(**inputs)

        return Intercepted(shipped(name), run)

    def play(pictures, dials=NAMED, discover=False):
        if not followers:
            followers.append(follower(counted, dials, discover))
        return [followers[0].update(picture, next(clock) / 10) for picture in pictures]

    return play


def test_dials_are_found_numbered_and_then_read_by_the_needle_net_alone(watch, runs):
    first = watch([view()] * 4, dials=[], discover=True)
    assert [reading.status for reading in first[0]] == ["learning"] * 3
    runs.clear()
    last = watch([view((2.1, 5.1, 8.1))] * 20)[-1]
    assert values(last) == near(2.1, 5.1, 8.1)
    assert [(r.name, r.unit, r.dial) for r in last] == [(None, "bar", r.dial) for r in first[0]]
    assert runs == {"needle": 3 * 20}


def test_a_real_jump_shows_within_three_frames(watch):
    watch([view()] * 12)
    assert values(watch([view((9, 5, 1))] * 3)[-1]) == near(9, 5, 1)


def test_a_vibrating_needle_gives_a_steady_value_and_its_spread(watch):
    frames = watch([view((2, 5 + swing, 8)) for swing in [0.3, -0.2, 0, -0.3, 0.2] * 10])[25:]
    assert [frame[1].value for frame in frames] == pytest.approx([5] * 25, abs=0.1)
    assert frames[-1][1].spread == pytest.approx(0.23, abs=0.06)
    assert frames[-1][0].spread < 0.02


BAD_FRAMES = {
    "black": lambda: view() * 0,
    "blurred": lambda: cv2.blur(view(), (45, 9)),
    "other needles": lambda: view((7, 1, 3)),
    "another scale": lambda: wall(
        (840, 480), [(plain_dial(range(0, 101, 20), "psi"), 90, (50, 130, 270, 350))]
    ),
}


@pytest.mark.parametrize("when", [0, 1, 10])
@pytest.mark.parametrize("kind", BAD_FRAMES)
def test_one_bad_frame_poisons_no_later_one(watch, kind, when):
    frames = watch([view()] * when + [BAD_FRAMES[kind]()] + [view()] * 8)
    assert never_wrong(frames[when + (when < 3) :], (2, 5, 8))
    assert values(frames[-3]) == near(2, 5, 8)


@pytest.mark.parametrize(
    ("shift", "turn_deg"), [((9, -6), 0), ((-35, 70), 0), ((30, 20), 7), ((0, 0), -20)], ids=str
)
def test_after_a_knock_each_dial_is_found_again(watch, shift, turn_deg):
    watch([view()] * 6)
    frames = watch([view(shift=shift, turn_deg=turn_deg)] * 5)
    assert never_wrong(frames, (2, 5, 8))
    assert values(frames[-1]) == near(2, 5, 8)


def test_a_knock_that_puts_each_dial_in_its_neighbours_place(watch):
    watch([view()] * 6)
    frames = watch([view(shift=(-PITCH, 0))] * 14)
    assert never_wrong(frames, (2, 5, 8))
    assert values(frames[-1]) == near(None, 5, 8)


def test_with_nothing_to_tell_identical_dials_apart_there_is_no_value(watch):
    watch([view(labels=())] * 6)
    frames = watch([view(shift=(-PITCH, 0), labels=())] * 14)
    assert never_wrong(frames, (2, 5, 8))
    assert frames[-1][0].status == "ambiguous"
    assert values(watch([view(labels=())] * 4)[-1]) == near(2, 5, 8)


@pytest.mark.parametrize("labels", [LABELS, ()], ids=["labelled", "bare"])
def test_a_covered_dial_takes_no_neighbours_value_and_silences_none(watch, labels):
    watch([view(labels=labels)] * 6)
    covered = view(labels=labels)
    covered[100:380, 555:] = (120, 115, 110)
    assert all(values(frame) == near(2, 5, None) for frame in watch([covered] * 14))
    assert values(watch([view(labels=labels)] * 3)[-1]) == near(2, 5, 8)


def test_a_drifting_camera_is_followed(watch):
    frames = watch([view(shift=(n, 2 * n), turn_deg=n / 4) for n in range(40)])
    assert all(values(frame) == near(2, 5, 8) for frame in frames[3:])


def test_a_dial_that_is_moved_by_itself_is_found_again(watch):
    def picture(box):
        return wall((840, 480), [(DIAL, 4, box)], [("PORT", 40, 60), ("MAIN 2", 560, 450)])

    watch([picture((60, 120, 280, 340))] * 6, dials=[DialSetup("a", (60, 120, 280, 340))])
    assert values(watch([picture((520, 90, 740, 310))] * 4)[-1]) == near(4)


def test_a_gauge_with_no_box_needs_to_be_the_only_one_that_fits(watch):
    other = plain_dial(range(0, 101, 20), "psi")
    boxes = (40, 130, 260, 350), (310, 130, 530, 350), (580, 130, 800, 350)
    picture = wall((840, 480), list(zip([DIAL, other, DIAL], (2, 30, 8), boxes, strict=True)))
    dials = [DialSetup("a", None, 0, 10), DialSetup("b", None, 0, 100)]
    twin, single = watch([picture] * 2, dials=dials)[-1]
    assert (twin.status, single.value) == ("ambiguous", pytest.approx(30, abs=1.5))


def test_boxes_follow_the_resolution_but_not_another_shape(watch):
    watch([view()] * 4)
    assert values(watch([cv2.resize(view(), (1260, 720))] * 3)[-1]) == near(2, 5, 8)
    assert watch([cv2.resize(view(), (640, 480))])[0][0].status == "wrong_resolution"
    assert values(watch([view()] * 3)[-1]) == near(2, 5, 8)


@pytest.mark.parametrize("shift_px", [0.0, 1.0, 3.0])
def test_a_still_dial_is_not_matched_again_but_a_nudged_one_is(watch, shift_px, monkeypatch):
    before = watch([view()] * 6)[-1]
    matches, match = [], FaceTracker._match
    monkeypatch.setattr(FaceTracker, "_match", lambda *given: matches.append(1) or match(*given))
    after = watch([view(values=(2.1, 5.1, 8.1), shift=(shift_px, 0))])[-1]
    assert bool(matches) == bool(shift_px)
    moved = [new.pivot[0] - old.pivot[0] for old, new in zip(before, after, strict=True)]
    assert moved == pytest.approx([shift_px] * 3, abs=0.4)
    assert values(after) == near(2.1, 5.1, 8.1)


def test_a_needle_that_creeps_past_the_end_of_a_full_circle_is_over_range(watch):
    dial = plain_dial(
        range(0, 51, 5), "kg", ends_deg=(0, 360), texts=[*map(str, range(0, 50, 5)), ""]
    )
    box, loads = (100, 60, 400, 360), [40, 40, 40, *np.arange(40.5, 54), *np.arange(52.5, 45, -1)]
    frames = watch(
        [wall((500, 420), [(dial, x, box)], []) for x in loads], [DialSetup("a", box, 0, 50)]
    )
    for load, (reading,) in zip(loads, frames, strict=True):
        if load > 50:
            assert (reading.status, reading.value) == ("over_range", None)
        else:
            assert reading.value == pytest.approx(load, abs=0.5)
