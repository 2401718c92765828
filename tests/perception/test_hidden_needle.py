"""A dial in video whose needle is hidden, has rivals, or goes past an end."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from helmsight.calibration.dial import DialSetup
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.dial_maps import DialMaps
from helmsight.perception.gauge.reader import DialAnalysis, DialReader
from helmsight.perception.gauge.readout import reading_of
from helmsight.perception.gauge.video import learning, settled
from helmsight.rendering.dial.plain import plain_dial

from panels import DIAL, follower, played, statuses, values
from support import wall

BOX, PIVOT, RADIUS_PX = (30, 20, 330, 320), np.array([180, 170]), 117
GIVEN, UNAIDED = DialSetup("oil", BOX, 0, 10), DialSetup("oil", BOX)
DIALS = {
    "plain": DIAL,
    "300 degrees": plain_dial(range(11), "bar", ends_deg=(-150, 150)),
    "full circle": plain_dial(
        range(11), "bar", ends_deg=(0, 360), texts=[*map(str, range(10)), ""]
    ),
    "360 in all": plain_dial(range(40, 401, 60), "°F", ends_deg=(-150, 150)),
    "volts": plain_dial(range(0, 11, 2), "V"),
    "tenfold": plain_dial(range(0, 101, 20), "bar"),
}
TAIL_OF_1 = 1 + 10 * 180 / 270


@cache
def at(value, dial="plain"):
    return wall((360, 340), [(DIALS[dial], value, BOX)])


def point(value, radius):
    angle = DIAL.angle_of(value)
    return np.rint(PIVOT + RADIUS_PX * radius * np.array([np.sin(angle), -np.cos(angle)]))


def line(picture, value, radii, colour, width_px):
    ends = [point(value, radius).astype(int).tolist() for radius in radii]
    return cv2.line(picture.copy(), *ends, colour, width_px, cv2.LINE_AA)


def cable(picture, value):
    return line(picture, value, (-2, 2), (25, 25, 25), 4)


def drag_pointer(picture, value):
    return line(picture, value, (0, 1), (30, 30, 210), 3)


def rag(picture, value):
    return line(picture, value, (0.85, 0.95), (150, 120, 90), 110)


def glare(picture, value):
    away = np.linalg.norm(np.dstack(np.mgrid[:340, :360][::-1]) - point(value, 0.7), axis=2)
    glow = np.minimum(1.8 * np.exp(-((away / 50) ** 2)), 1)[..., None]
    return (picture * (1 - glow) + 255 * glow).astype(np.uint8)


@pytest.fixture
def watch(shipped, monkeypatch):
    """Plays pictures to one gauge. With `fooled`, both nets point at that value of `DIAL`."""
    followers, frames = [], []

    def play(pictures, fooled=None, dial=GIVEN):
        followers[:] = followers or [follower(shipped, [dial])]
        with monkeypatch.context() as patch:
            if fooled is not None:
                angle = DIAL.angle_of(fooled)
                pointer = SimpleNamespace(angle_rad=angle, sd_rad=0.008)
                patch.setattr(DialMaps, "pointer", property(lambda _: pointer))
                patch.setattr(DialMaps, "is_covered", lambda *_: False)
                for module in (learning, settled):
                    patch.setattr(module, "needle_angle", lambda *_: angle)
            new = [reading for (reading,) in played(followers[0], pictures, len(frames) / 5)]
        frames.extend(new)
        return new

    return play


def right(readings, value):
    return values(readings) == pytest.approx([value] * len(readings), abs=0.2)


def never_wrong(readings, value):
    return right([reading for reading in readings if reading.value is not None], value)


@pytest.mark.parametrize("dial", [GIVEN, UNAIDED], ids=["given", "unaided"])
@pytest.mark.parametrize("hide", [glare, rag])
def test_the_tail_of_a_hidden_needle_is_not_believed_however_long_it_shows(watch, hide, dial):
    watch([at(1)] * 10, dial=dial)
    assert never_wrong(watch([hide(at(1), 1)] * 70, fooled=TAIL_OF_1), 1)
    assert right(watch([at(1)] * 8)[-3:], 1)


def test_the_needle_is_still_known_after_the_hold_was_lost(watch):
    watch([at(1)] * 10 + [at(1) // 50] * 20)
    assert never_wrong(watch([glare(at(1), 1)] * 20, fooled=TAIL_OF_1), 1)


@pytest.mark.parametrize("rival", [cable, drag_pointer])
def test_a_needle_in_plain_view_is_read_though_the_nets_take_its_rival(watch, rival):
    watch([at(2)] * 45)
    assert right(watch([rival(at(2), 7)] * 15, fooled=7), 2)
    assert never_wrong(watch([rival(at(2), 7)] * 60, fooled=7), 2)


@pytest.mark.parametrize("frames_before", [0, 10])
@pytest.mark.parametrize("rival", [cable, drag_pointer])
def test_a_rival_does_not_stand_in_for_a_hidden_needle(watch, rival, frames_before):
    watch([at(2)] * 10 + [rival(at(2), 7)] * frames_before)
    assert never_wrong(watch([glare(rival(at(2), 7), 2)] * 60, fooled=7), 2)


def test_nets_that_stay_on_a_drag_pointer_are_not_believed_once_the_needle_falls(watch):
    watch([drag_pointer(at(value), 7) for value in [5] * 10 + [5.5, 6, 6.5, 6.9, 7, 7]])
    assert never_wrong(watch([drag_pointer(at(3), 7)] * 20, fooled=7)[5:], 3)


def test_a_needle_that_creeps_out_from_under_glare_is_read_again(watch):
    watch([at(2)] * 10)
    path = np.arange(2, 7, 0.125)
    readings = watch([glare(at(value), 3.5) for value in path])
    assert all(
        x.value is None or abs(x.value - y) < 0.4 for x, y in zip(readings, path, strict=True)
    )
    assert values(readings[-5:]) == pytest.approx(path[-5:], abs=0.2)


@pytest.mark.parametrize(
    ("first", "fooled"),
    [(lambda: glare(at(1), 1), TAIL_OF_1), (lambda: cable(at(1), 6), 6)],
    ids=["glare", "cable"],
)
def test_what_spoiled_first_frames_taught_is_given_up(watch, first, fooled):
    assert watch([first()] * 10, fooled=fooled)[-1].value == pytest.approx(fooled, abs=0.2)
    assert right(watch([at(1)] * 10)[3:], 1)


def test_a_needle_that_leapt_in_the_dark_is_read_under_another_lamp(watch):
    watch([at(2)] * 10 + [at(2) // 50] * 10)
    lamp = np.where(np.arange(360)[:, None] < 200, (0.25, 0.3, 0.4), (0.6, 0.75, 0.9))
    assert right(watch([(at(8) * lamp).astype(np.uint8)] * 8)[-3:], 8)


@pytest.mark.parametrize("dial", ["300 degrees", "full circle"])
@pytest.mark.parametrize(("side", "status"), [(1, "over_range"), (-1, "under_range")])
def test_past_an_end_lasts_through_a_hidden_spell_and_further_creep(watch, dial, side, status):
    def creep(first, last):
        return [at(5 + side * x, dial) for x in np.linspace(first, last, 13)]

    watch(creep(3, 3) + creep(3, 5.9) + [at(5, dial) // 50] * 12)
    assert set(statuses(watch(creep(5.9, 7.5))[3:])) == {status}
    assert watch(creep(7.5, 4))[-1].value == pytest.approx(5 + side * 4, abs=0.2)


def test_a_drop_from_past_the_maximum_to_zero_is_no_further_creep(watch):
    watch([at(x, "300 degrees") for x in [9] * 5 + [9.3, 9.6, 9.9, 10.2, 10.4]])
    assert right(watch([at(0, "300 degrees")] * 5)[2:], 0)


def test_a_needle_first_seen_in_the_gap_is_read_when_it_comes_back_over_the_maximum(watch):
    watch([at(x, "300 degrees") for x in [11.4] * 5 + np.arange(11.3, 9, -0.1).tolist()])
    assert right(watch([at(9, "300 degrees")] * 5), 9)


def test_only_a_full_circle_wraps_at_360(watch):
    creep = [at(x, "360 in all") for x in [380] * 5 + list(range(384, 490, 4))]
    readings = watch(creep, dial=DialSetup("oil", BOX, 40, 400))
    assert set(statuses(readings[-18:])) == {"over_range"}


@pytest.mark.parametrize("dial", [replace(GIVEN, unit="bar"), UNAIDED], ids=["given", "unaided"])
def test_a_dial_that_differs_only_in_its_unit_is_noticed_as_it_comes_into_view(watch, dial):
    watch([at(5)] * 12 + [np.full_like(at(5), 90)] * 5, dial=dial)
    assert not [x for x in watch([at(7, "volts")] * 20) if x.value is not None and x.unit == "bar"]


def test_a_leap_across_the_seam_of_a_full_circle_has_no_value(watch):
    watch([at(9.2, "full circle")] * 10)
    assert values(watch([at(10.6, "full circle")] * 10)) == [None] * 10
    assert right(watch([at(9, "full circle")] * 5)[2:], 9)


@pytest.fixture
def misread(monkeypatch):
    """Has the reader's analyses changed by a function of the analysis and the settings."""
    analyse = DialReader.analyse

    def set_to(change):
        monkeypatch.setattr(
            DialReader, "analyse", lambda *given: change(analyse(*given), given[-1])
        )

    return set_to


def with_scale(analysis, **changes):
    scale = replace(analysis.layout.scale, **changes)
    value = scale.value_at(analysis.maps.pointer.angle_rad)
    layout = replace(analysis.layout, scale=scale)
    return replace(analysis, reading=replace(analysis.reading, value=value), layout=layout)


@pytest.mark.parametrize("frames_with_it", [2, 10])
def test_frames_that_miss_the_multiplier_settle_no_scale(watch, misread, frames_with_it):
    watch([at(60, "tenfold")] * frames_with_it, dial=UNAIDED)
    misread(lambda analysis, _: with_scale(analysis, high=10))
    assert never_wrong(watch([at(60, "tenfold")] * (15 if frames_with_it < 3 else 100)), 60)
    misread(lambda analysis, _: analysis)
    assert right(watch([at(60, "tenfold")] * 12)[-2:], 60)


@pytest.mark.parametrize("clear_frames", [0, 5], ids=["at the start", "at a check"])
def test_a_unit_mismatch_ends_only_when_the_unit_is_read_to_agree(watch, misread, clear_frames):
    def unread(analysis, _):
        return replace(analysis, layout=replace(analysis.layout, is_unit_read=False))

    def contradicted(analysis, dial):
        return DialAnalysis(reading_of(dial, BOX, Status.UNIT_MISMATCH), analysis.maps)

    misread(unread)
    watch([at(5)] * clear_frames, dial=replace(GIVEN, unit="bar"))
    misread(contradicted)
    assert watch([at(5)] * (55 if clear_frames else 3))[-1].status == "unit_mismatch"
    misread(unread)
    assert set(statuses(watch([at(5)] * 15))) == {"unit_mismatch"}
    misread(lambda analysis, _: analysis)
    assert right(watch([at(5)] * 6)[-2:], 5)
