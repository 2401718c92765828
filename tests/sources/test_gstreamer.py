import re
import time
from contextlib import closing

import numpy as np
import pytest

from helmsight.core.errors import InputError
from helmsight.sources.addresses import Source, without_passwords
from helmsight.sources.gstreamer import gstreamer, open_camera

from support import write_video

pytest.importorskip("gi")


def take(source, count, **settings):
    camera, first = open_camera(
        "bow", Source(source, **settings), 0, lambda waited_s: waited_s < 20
    )
    frames, deadline = [first], time.monotonic() + 20
    with closing(camera):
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


def test_a_mirrored_camera_gives_its_frames_the_right_way_round():
    bars = "gst: videotestsrc is-live=true pattern=smpte100"
    (plain,), (corrected,) = take(bars, 1), take(bars, 1, mirror=True)
    assert np.array_equal(corrected.image, plain.image[:, ::-1])
    assert not np.array_equal(corrected.image, plain.image)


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


@pytest.mark.parametrize(
    "text",
    [
        "at rtsp://me:s3c@r/et@127.0.0.1/a",
        "rtsp://127.0.0.1/user=me&Password=s3cret&channel=1",
        'rtspsrc user-pw="s3c ret" ! fakesink',
    ],
)
def test_passwords_are_hidden(text):
    assert not {"s3c", "et"} & set(re.findall("s3c|et", without_passwords(text)))


@pytest.mark.parametrize("address", ["/dev/video0", "rtsp://127.0.0.1/a", "file:///a.mp4"])
def test_a_jetsons_decoder_comes_first_and_software_pipelines_parse(address):
    first, *others = Source(address, (1280, 720), 30).launch_lines(hardware=True)
    assert "nvv4l2decoder" in first
    assert first.count("nvvidconv ! video/x-raw,format=BGRx,width=1280,height=720") == 1
    gst = gstreamer()[0]
    for line in others:
        assert gst.parse_launch_full(f"{line} ! fakesink", None, gst.ParseFlags.FATAL_ERRORS)
