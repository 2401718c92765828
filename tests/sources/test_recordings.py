import os
import shutil
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from helmsight.core.errors import InputError
from helmsight.core.pictures import PlanarPicture
from helmsight.sources.recording import Decoding, Span
from helmsight.sources.recordings import open_recording


def test_a_video_has_its_own_timestamps(sea_video):
    times = [frame.time_s for frame in open_recording(sea_video).frames("bow")]
    assert times == pytest.approx([index / 20 for index in range(40)])


def test_a_cut_off_video_gives_its_frames_and_then_says_so(sea_video, tmp_path):
    whole = sea_video.read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    *frames, error = open_recording(tmp_path / "cut.avi").frames("bow")
    assert len(frames) > 5
    assert f"{len(frames)} of its 40 frames" in str(error)


def test_text_is_not_a_video(tmp_path):
    (tmp_path / "notes.txt").write_text("Log of the voyage\n" * 500)
    with pytest.raises(InputError, match="not a video"):
        open_recording(tmp_path / "notes.txt")


@pytest.mark.parametrize(
    ("stems", "fps", "expected"),
    [
        (
            ["1403636579763555584", "1403636579813555456"],
            None,
            [1403636579.763556, 1403636579.813555],
        ),
        (["cam_1403636579.5", "cam_1403636579.25"], None, [1403636579.25, 1403636579.5]),
        (["frame9", "frame10"], 4, [0, 0.25]),
        (["20270102083000", "20270102083001"], None, [0, 1]),
    ],
)
def test_how_a_folder_is_timed(stems, fps, expected, sea_photo, tmp_path):
    (tmp_path / "frames").mkdir()
    for stem in stems:
        shutil.copy(sea_photo, tmp_path / "frames" / f"{stem}.jpg")
    times = [frame.time_s for frame in open_recording(tmp_path / "frames", fps).frames("bow")]
    assert times == pytest.approx(expected, abs=1e-5)


def encode(
    path, pictures, codec="libx264", layout="yuv420p", turn_deg=0, aspect=1, hflip=False, **tags
):
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, 10, {"qmax": "12", "g": "20"} | tags)
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *pictures[0].shape[:2], layout
        encoder.sample_aspect_ratio = Fraction(aspect)
        if turn_deg or hflip:
            stream.set_display_rotation(turn_deg, hflip)
        for frame in [*(av.VideoFrame.from_ndarray(x, "bgr24") for x in pictures), None]:
            video.mux(stream.encode(frame))
    return path


def colours():
    """Broad patches, so that it does not matter how the colour planes are enlarged."""
    patches = np.random.default_rng(0).integers(30, 225, (3, 4, 3), np.uint8)
    return cv2.resize(patches, (128, 96), interpolation=cv2.INTER_NEAREST)


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"colorspace": "bt709"},
        {"color_range": "pc"},
        {"layout": "yuv444p"},
        {"codec": "mjpeg", "layout": "yuvj422p"},
    ],
)
def test_planes_hold_the_colours_that_ffmpeg_gives(how, tmp_path):
    recording = open_recording(encode(tmp_path / "a.mkv", [colours()], **how))
    (whole,) = recording.whole_frames()
    (planes,) = (frame.picture for frame in recording.frames("bow", decoding=Decoding(96)))
    middles = planes.resampled(lambda plane: cv2.resize(plane, (4, 3)))
    assert isinstance(planes, PlanarPicture)
    assert np.array_equal(planes.image, whole.image)
    assert np.abs(middles.astype(int) - cv2.resize(whole.image, (4, 3))).max() <= 3


@pytest.mark.parametrize("turn_deg", [0, 90, 180, -90])
def test_a_turned_video_comes_as_other_players_show_it(turn_deg, tmp_path):
    path = encode(tmp_path / "a.mp4", [colours()], turn_deg=turn_deg, aspect=2)
    (frame,) = open_recording(path).frames("bow", decoding=Decoding(96 if turn_deg else 97))
    assert np.abs(frame.image.astype(int) - cv2.VideoCapture(str(path)).read()[1]).mean() < 2
    assert frame.pixel_aspect == (0.5 if turn_deg % 180 else 2)


@pytest.mark.parametrize("turn_deg", [0, 90, 180, -90])
def test_a_video_that_is_marked_as_mirrored_is_turned_and_then_flipped(turn_deg, tmp_path):
    path = encode(tmp_path / "a.mp4", [colours()] * 2, turn_deg=turn_deg, hflip=True)
    *_, frame = open_recording(path).frames("bow", decoding=Decoding(96))
    shown = np.rot90(colours(), turn_deg // 90)[:, ::-1]
    assert np.abs(frame.image.astype(int) - shown).mean() < 4


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts", ".h264"])
def test_each_container_gives_every_frame_in_time_and_can_start_late(suffix, tmp_path):
    pictures = [np.full((48, 64, 3), 40 + index, np.uint8) for index in range(160)]
    recording = open_recording(encode(tmp_path / f"a{suffix}", pictures))
    times = np.array([frame.time_s for frame in recording.whole_frames()])
    assert np.diff(times) == pytest.approx([0.1] * 159, abs=0.002)
    late = list(recording.read({"": "bow"}, Span(14, 14.5)))
    assert [x.time_s for x in late] == pytest.approx(np.arange(14, 14.55, 0.1), abs=0.002)
    assert late[0].image.mean() == pytest.approx(180, abs=3)


def test_a_tag_or_a_name_that_is_not_utf8_does_no_harm(tmp_path):
    whole = encode(tmp_path / "a.avi", [colours()] * 3).read_bytes()
    assert b"Lavf" in whole
    path = tmp_path / os.fsdecode(b"M\xf6we.avi")
    path.write_bytes(whole.replace(b"Lavf", b"L\xe4vf"))
    assert len(list(open_recording(path).whole_frames())) == 3


def test_a_whole_video_whose_sound_runs_on_is_not_called_cut_off(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        pictures, sound = file.add_stream("mjpeg", 10), file.add_stream("pcm_s16le", 8000)
        pictures.codec_context.pix_fmt = "yuvj420p"
        for _ in range(10):
            file.mux(pictures.encode(av.VideoFrame.from_ndarray(colours(), "bgr24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        file.mux(sound.encode(silence))
    assert len(list(open_recording(tmp_path / "a.mkv").whole_frames())) == 10


def test_a_damaged_picture_is_left_out_and_told_of(voyage, tmp_path):
    path = encode(tmp_path / "a.mkv", [voyage.picture(index / 10) for index in range(8)])
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = bytes(2000)
    path.write_bytes(data)
    *frames, error = open_recording(path).frames("bow")
    assert 0 < len(frames) < 8
    assert f"damaged: {len(frames)} of its 8 frames" in str(error)
