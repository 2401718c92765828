import cv2
import numpy as np
import pytest

from helmsight.core.pictures import BgrPicture
from helmsight.perception.repeats import RepeatWatch
from helmsight.rendering.optics import compress
from helmsight.sources.freshness import RemoteClock


@pytest.mark.parametrize("drift", [-1e-4, 1e-4])
def test_a_drifting_clock_ages_no_frame_but_a_delay_does(drift):
    clock = RemoteClock()
    ages = [clock.age_s(0.05 + drift * now_s, now_s) for now_s in range(36_000)]
    assert ages[-1] == pytest.approx(0.05, abs=0.01)
    assert clock.age_s(0.05 + drift * 36_000 + 0.8, 36_000) == pytest.approx(0.85, abs=0.01)


def repeats(pictures):
    watch = RepeatWatch()
    return [watch.repeats(BgrPicture(x), n / 25) for n, x in enumerate(pictures)], watch.frozen


def test_a_frozen_picture_stays_so_through_key_frames_and_a_printed_clock(voyage):
    still = voyage.picture(0)
    coded = [compress(still, 50 + 10 * (n // 25)) for n in range(100)]
    for n, picture in enumerate(coded):
        cv2.putText(picture, f"12:00:{n // 25:02}", (10, 30), 0, 0.8, (255, 255, 255))
    found, frozen = repeats(coded)
    assert (all(found[1:]), frozen) == (True, True)


def test_a_live_picture_is_not_frozen_by_doubled_frames_and_thaws(voyage):
    live = [voyage.picture(n / 25) for n in range(25)]
    found, frozen = repeats(np.repeat(live, 2, 0))
    assert (found, frozen) == ([False, True] * 25, False)
    assert repeats([live[0]] * 30 + live[1:])[0][-5:] == [False] * 5
