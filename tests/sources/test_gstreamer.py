import time

import numpy as np
import pytest

from helmsight.core.errors import InputError
from helmsight.sources.addresses import without_passwords
from helmsight.sources.gstreamer import GstCamera

from support import write_video

pytest.importorskip("gi")


def take(source, count):
    frames, deadline = [], time.monotonic() + 20
    with GstCamera("bow", source) as camera:
        while len(frames) < count and time.monotonic() < deadline:
            frames += filter(None, [camera.read(0.1)])
    assert len(frames) == count
    return frames


@pytest.mark.parametrize("pixel_format", ["BGR", "I420", "BGRx"])
def test_odd_widths_keep_their_rows_and_colours(pixel_format):
    caps = f"video/x-raw,format={pixel_format},width=853,height=481"
    (frame,) = take(f"gst: videotestsrc is-live=true pattern=red ! {caps}", 1)
    assert frame.image.shape == (481, 853, 3)
    assert np.abs(frame.image.astype(int) - (0, 0, 255)).max() < 4


def test_a_file_loops_at_its_own_pace(tmp_path):
    pictures = [np.full((64, 64, 3), 20 + 40 * index, np.uint8) for index in range(5)]
    clip = write_video(tmp_path / 'a "b" é!.mp4', pictures, 20)
    frames = take(clip.as_uri(), 14)
    levels = [frame.image.mean() for frame in frames]
    assert np.count_nonzero(np.diff(levels) < 0) >= 2
    assert frames[-1].clock_s - frames[0].clock_s > 11 / 20


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("gst: nosuchsrc", "nosuchsrc"),
        ("file:///no/such/clip.mp4", "No such file"),
        ("gst: videotestsrc num-buffers=2", "stream ended"),
        (f"file://{__file__}", "Check the camera"),
    ],
)
def test_a_bad_source_is_named(source, cause):
    with pytest.raises(InputError, match=cause):
        take(source, 5)


def test_passwords_are_hidden():
    assert without_passwords("at rtsp://me:p@ss@127.0.0.1/a") == "at rtsp://***@127.0.0.1/a"
