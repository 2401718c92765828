"""Named dials across a restart, and when another takes the place of one."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from helmsight.calibration.dial import DialSetup
from helmsight.core.errors import InputError
from helmsight.perception.panel.memory_text import memory_text, read_memory
from helmsight.rendering.dial.plain import plain_dial
from helmsight.rendering.optics import add_noise

from panels import (
    BOXES,
    DIAL,
    LABELS,
    NAMED,
    PITCH,
    follower,
    near,
    never_wrong,
    played,
    statuses,
    values,
    view,
)
from support import ROOT, wall

OIL = DialSetup("oil", BOXES[1])
RANGED = replace(OIL, min=0, max=10, unit="bar")


def remembered(following):
    return {name: memory_text(x) for name, x in following.named.memories().items()}


def after_watching(shipped, picture, dials=NAMED):
    following = follower(shipped, dials)
    played(following, [picture] * 8)
    assert len(following.named.memories()) == len(dials)
    return remembered(following)


def restarted(shipped, texts, dials=NAMED):
    following = follower(shipped, dials)
    for name, text in texts.items():
        following.named.recall(name, read_memory(text))
    return following


def alone(dial=DIAL, value=5, labels=LABELS):
    return wall((840, 480), [(dial, value, BOXES[1])], labels)


@pytest.fixture(scope="module")
def labelled(shipped):
    return after_watching(shipped, view())


@pytest.fixture(scope="module")
def bare(shipped):
    return after_watching(shipped, view(labels=()))


@pytest.fixture(scope="module")
def oil(shipped):
    return after_watching(shipped, alone(), [OIL])


def lit(picture, gain):
    light = picture * np.atleast_3d(gain)
    return add_noise(light.clip(0, 255).astype(np.uint8), np.random.default_rng(1), 3)


ROWS, COLUMNS = np.mgrid[:480, :840]
LIGHTS = {
    "the same": 1.0,
    "dusk": 0.25,
    "a lamp": (0.15 + np.exp(-((COLUMNS - 300) ** 2 + ROWS**2) / 400**2))[..., None]
    * (0.6, 0.9, 1),
    "shadows": cv2.blur(np.where(np.sin((COLUMNS + ROWS) / 45) > 0, 1, 0.55), (9, 9)),
    "only the dials": cv2.blur(
        0.02 + sum(np.hypot(COLUMNS - x[0] - 110, ROWS - 240) < 110 for x in BOXES), (15, 15)
    ),
}


@pytest.mark.parametrize("labels", [LABELS, ()], ids=["labelled", "bare"])
@pytest.mark.parametrize("light", LIGHTS)
def test_other_light_and_needles_cost_no_frame(shipped, labelled, bare, labels, light):
    pictures = [lit(view((9, 1, 4), labels=labels), LIGHTS[light])] * 6
    frames = played(restarted(shipped, labelled if labels else bare), pictures)
    unaided = played(follower(shipped), pictures)
    assert list(map(statuses, frames)) == list(map(statuses, unaided))
    assert values(frames[-1]) == near(9, 1, 4)


@pytest.mark.parametrize("light", ["the same", "a lamp"])
@pytest.mark.parametrize(
    ("shift", "turn_deg", "expected"),
    [((-35, 70), 0, (3, 6, 9)), ((20, 20), 9, (3, 6, 9)), ((-PITCH, 0), 0, (None, 6, 9))],
    ids=str,
)
def test_a_knock_while_stopped_is_followed(shipped, labelled, shift, turn_deg, expected, light):
    picture = lit(view((3, 6, 9), shift, turn_deg), LIGHTS[light])
    frames = played(restarted(shipped, labelled), [picture] * 5)
    assert never_wrong(frames, (3, 6, 9))
    assert values(frames[-1]) == near(*expected)


def test_twins_that_nothing_tells_apart_give_no_value_and_keep_their_memory(shipped, bare):
    following = restarted(shipped, bare)
    before = following.named.memories()
    frames = played(following, [view(shift=(-PITCH, 0), labels=())] * 10)
    assert all(statuses(frame) == ["ambiguous"] * 3 for frame in frames)
    assert "aim it back" in frames[-1][0].message
    assert following.named.memories() == before
    assert values(played(following, [view(labels=())] * 4, 2)[-1]) == near(2, 5, 8)


def test_a_twin_that_a_knock_has_brought_into_its_box_is_not_taken(shipped):
    texts = after_watching(shipped, alone(labels=()), [RANGED])
    knocked = wall((840, 480), [(DIAL, 8, BOXES[1]), (DIAL, 5, BOXES[2])])
    frames = played(restarted(shipped, texts, [RANGED]), [knocked] * 8)
    assert all(statuses(frame) == ["ambiguous"] for frame in frames)


def test_a_twin_in_its_very_place_among_other_labels_is_not_taken(shipped, oil):
    elsewhere = ("FUEL", 80, 90), ("STBD 4", 600, 240), ("GEN", 350, 440), ("X19", 90, 300)
    frames = played(restarted(shipped, oil, [OIL]), [alone(value=8, labels=elsewhere)] * 6)
    assert all(statuses(frame) == ["ambiguous"] for frame in frames)


def test_surroundings_that_never_stood_still_need_not_match(shipped):
    def before_the_sea(seed):
        picture, waves = alone(labels=()), np.random.default_rng(seed).integers(0, 255, (9, 70, 1))
        picture[:100] = cv2.resize(waves.astype(np.uint8), (840, 100))[..., None]
        return picture

    following = follower(shipped, [OIL])
    played(following, map(before_the_sea, range(12)))
    frames = played(restarted(shipped, remembered(following), [OIL]), map(before_the_sea, (20, 21)))
    assert values(frames[-1]) == near(5)


@pytest.mark.parametrize(("label", "expected"), [("OIL PORT", 3), ("OIL", None)])
def test_one_label_outweighs_a_row_of_twins(shipped, label, expected):
    def row(shift):
        dials = [(DIAL, 1 + 2 * n, np.add(BOXES[0], (PITCH * n + shift, 0) * 2)) for n in range(4)]
        return wall((840, 480), dials, [(label, 330 + shift, 100)])

    texts = after_watching(shipped, row(0), [OIL])
    frames = played(restarted(shipped, texts, [OIL]), [row(-PITCH)] * 3)
    assert never_wrong(frames, [3])
    assert values(frames[-1]) == near(expected)


def test_text_that_the_camera_prints_does_not_hide_a_knock(shipped):
    def stamped(picture):
        return cv2.putText(picture, "CAM 01 ENGINE", (20, 40), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 3)

    texts = after_watching(shipped, stamped(view()))
    frames = played(restarted(shipped, texts), [stamped(view(shift=(-PITCH, 0)))] * 3)
    assert never_wrong(frames, (2, 5, 8))


def test_a_gauge_with_no_box_keeps_its_dial_when_twins_have_come(shipped):
    dials = [DialSetup("oil", None, 0, 10)]
    labels = [(text, x - 220, y - 20) for text, x, y in LABELS]
    texts = after_watching(shipped, alone(labels=labels), dials)
    assert values(played(restarted(shipped, texts, dials), [view()] * 3)[-1]) == near(5)


OTHERS = {
    "numbered in tens": plain_dial(range(0, 101, 20), "bar"),
    "another scale": plain_dial(range(0, 17, 4), "bar"),
    "another unit": plain_dial(range(0, 11, 2), "V"),
    "another make": plain_dial(range(0, 11, 2), "bar", dark=True, ends_deg=(-120, 120)),
}


@pytest.mark.parametrize(
    ("kind", "is_stopped"),
    [*((x, True) for x in OTHERS), *((x, False) for x in OTHERS if x != "another unit")],
)
def test_another_face_gives_no_value_until_it_is_accepted(shipped, oil, kind, is_stopped):
    following = restarted(shipped, oil, [OIL])
    if not is_stopped:
        played(following, [alone()] * 8 + [wall((840, 480), [], LABELS)] * 5, -2.6)
    before, other = following.named.memories(), alone(OTHERS[kind], 8)
    frames = played(following, [other] * 12)
    assert all(values(frame) == [None] for frame in frames)
    assert frames[-1][0].status == "dial_mismatch"
    assert "helmsight accept --config FILE oil" in frames[-1][0].message
    assert following.named.memories() == before

    following.named.accept("oil", afresh=False)
    assert played(following, [other] * 8, 2.4)[-1][0].value == pytest.approx(8, abs=0.8)
    (first,) = played(restarted(shipped, remembered(following), [OIL]), [alone()] * 4)[-1]
    assert first.status == "dial_mismatch"


def test_a_face_that_changes_between_two_frames_gives_no_value_and_the_old_one_is_welcome(shipped):
    following = follower(shipped, [RANGED])
    swapped = alone(OTHERS["numbered in tens"], 80)
    frames = played(following, [alone()] * 8 + [swapped] * 8 + [alone()] * 3)
    assert never_wrong(frames, [5])
    assert statuses(frames[15])[0].endswith("_mismatch")
    assert values(frames[-1]) == near(5)


@pytest.mark.parametrize("hidden", ["covered", "dark"])
def test_a_dial_that_is_hidden_at_the_start_recovers(shipped, labelled, hidden):
    picture = view() // (40 if hidden == "dark" else 1)
    if hidden == "covered":
        picture[110:370, 295:545] = (120, 115, 110)
    following = restarted(shipped, labelled)
    before = following.named.memories()["b"]
    frames = played(following, [picture] * 10)
    assert never_wrong(frames, (2, 5, 8))
    assert frames[-1][1].status in ("no_dial", "too_dark", "ambiguous")
    assert following.named.memories()["b"] is before
    assert values(played(following, [view()] * 4, 2)[-1]) == near(2, 5, 8)


def test_a_knock_in_the_dark_is_noticed_when_the_light_comes(shipped, labelled):
    knocked = view(shift=(-PITCH, 0))
    frames = played(restarted(shipped, labelled), [knocked // 40] * 8 + [knocked] * 4)
    assert never_wrong(frames, (2, 5, 8))
    assert values(frames[-1]) == near(None, 5, 8)


def test_a_new_box_drops_the_memory(shipped, labelled):
    following = restarted(shipped, labelled, [DialSetup("a", BOXES[2])])
    assert values(played(following, [view()] * 3)[-1]) == near(8)


def test_a_new_range_accepts_a_new_face_but_keeps_the_place(shipped, oil):
    moved = np.roll(alone(OTHERS["another scale"], 12), (30, -150), (0, 1))
    following = restarted(shipped, oil, [replace(OIL, min=0, max=16)])
    assert values(played(following, [moved] * 3)[-1]) == near(12)


@pytest.mark.parametrize(("afresh", "expected"), [(False, 5), (True, 8)])
def test_accepting_keeps_the_place_unless_it_is_afresh(shipped, labelled, afresh, expected):
    following, knocked = restarted(shipped, labelled, NAMED[1:2]), view(shift=(-PITCH, 0))
    played(following, [knocked] * 8)
    following.named.accept("b", afresh=afresh)
    assert values(played(following, [knocked] * 3, 1.6)[-1]) == near(expected)


def test_a_memory_follows_the_resolution(shipped, labelled):
    larger = cv2.resize(view(shift=(-PITCH, 0)), (1260, 720))
    assert values(played(restarted(shipped, labelled), [larger] * 3)[-1]) == near(None, 5, 8)


def test_gauges_that_are_on_one_dial_by_mistake_remember_nothing(shipped):
    left, top, right, bottom = BOXES[1]
    loose = DialSetup("b", (left - 70, top - 70, right + 70, bottom + 70))
    following = follower(shipped, [DialSetup("a", BOXES[1]), loose])
    assert statuses(played(following, [alone()] * 10)[-1]) == ["ambiguous"] * 2
    assert not following.named.memories()


@pytest.mark.parametrize("labels", [LABELS, ()], ids=["labelled", "bare"])
def test_a_knock_between_the_first_two_frames_is_noticed(shipped, labels):
    knocked = view(shift=(-PITCH, 0), labels=labels)
    frames = played(follower(shipped), [view(labels=labels)] + [knocked] * 6)
    assert never_wrong(frames, (2, 5, 8))
    assert values(frames[-1]) == (near(None, 5, 8) if labels else [None] * 3)


def test_a_file_of_format_1_still_finds_its_dial(shipped):
    """It is of the middle dial of `view()`, and is never written again."""
    texts = {"b": (ROOT / "tests" / "formats" / "memory-1.json").read_text()}
    frames = played(restarted(shipped, texts, NAMED[1:2]), [view(shift=(-PITCH, 0))] * 3)
    assert values(frames[-1]) == near(5)


@pytest.mark.parametrize("damage", ["cut", "digit", "empty", "list"])
def test_a_damaged_text_is_refused(oil, damage):
    text = oil["oil"]
    damaged = {"cut": text[:-99], "digit": text.replace("840", "841", 1), "empty": "", "list": "[]"}
    with pytest.raises(InputError, match="damaged"):
        read_memory(damaged[damage])
