"""Whatever befalls the camera, an instrument is held in its own place or not at all."""

import cv2
import numpy as np
import pytest

from helmsight.perception.panel.boxes import overlap
from helmsight.perception.panel.context import FrameContext, Search
from helmsight.perception.panel.face_tracker import FaceTemplate
from helmsight.perception.panel.region import RegionState, RegionTracker
from helmsight.perception.panel.timing import Schedule
from helmsight.perception.panel.view import PanelView
from helmsight.perception.panel.window import cut_box

from panels import BOXES, PITCH, follower, near, never_wrong, played, values, view

MILD = ["knock", "dark", "blurred"]
SEVERE = ["knock", "by one dial", "covered", "dark", "blurred"]
"""After these, too little of the labels may be left to tell the dials apart."""
VOYAGES = [*((seed, MILD) for seed in range(2)), *((seed, SEVERE) for seed in range(2, 6))]


def mishaps(seed, kinds):
    """Pictures, each with the camera's shift."""
    rng, shift, turn_deg = np.random.default_rng(seed), np.zeros(2), 0
    for _ in range(8):
        mishap = rng.choice(kinds)
        if mishap in ("knock", "by one dial"):
            shift, turn_deg = rng.uniform(-40, 40, 2), rng.uniform(-8, 8)
        if mishap == "by one dial":
            shift, turn_deg = np.array([rng.choice([-PITCH, PITCH]), 0]), 0
        picture = view(shift=shift, turn_deg=turn_deg)
        if mishap == "covered":
            left = rng.integers(0, 600)
            picture[60:420, left : left + 240] = (120, 115, 110)
        elif mishap == "dark":
            picture //= 40
        elif mishap == "blurred":
            picture = cv2.blur(picture, (35, 7))
        yield from [(picture, shift)] * rng.integers(1, 5)


def with_no_finder(picture, now_s, region):
    def search(_, seen):
        return Search(PanelView(seen.picture, seen.zoom, regions=[region.box]), [])

    return FrameContext(picture, now_s, Schedule(), None, search)


@pytest.mark.parametrize(("seed", "kinds"), VOYAGES)
def test_a_region_is_never_held_on_an_identical_neighbour(seed, kinds):
    box = BOXES[1]  # The camera turns about this one.
    region = RegionTracker(box, is_findable=False)
    first = with_no_finder(view(), 0, region)
    region.hold(FaceTemplate(*cut_box(view(), box, (256, 256), 0), box), view(), first.search.view)
    for n, (picture, shift) in enumerate([*mishaps(seed, kinds), (view(), np.zeros(2))], 1):
        face = region.update(with_no_finder(picture, n / 5, region), lambda _: False).face
        assert (face is not None) == (region.state is RegionState.HELD)
        assert face is None or overlap(face.box, box + np.tile(shift, 2)) > 0.9
    assert region.state is RegionState.HELD or kinds is SEVERE


@pytest.mark.parametrize(("seed", "kinds"), VOYAGES)
def test_no_gauge_ever_gives_its_neighbours_value(shipped, seed, kinds):
    pictures = [view()] * 5 + [picture for picture, _ in mishaps(seed, kinds)] + [view()] * 5
    frames = played(follower(shipped), pictures)
    assert never_wrong(frames, (2, 5, 8))
    assert values(frames[-1]) == near(2, 5, 8) or kinds is SEVERE
