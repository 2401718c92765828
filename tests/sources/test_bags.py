import hashlib
import shutil
import sqlite3
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from helmsight.calibration.lens import Lens
from helmsight.core.errors import ConfigError, HelmsightError, InputError
from helmsight.core.frames import Frame
from helmsight.rendering.optics import add_noise
from helmsight.sources.recording import Decoding
from helmsight.sources.recordings import open_recording

from bags import EPOCH_S, KINDS, Messages, write_bag
from support import DATA

SIZE = (96, 64)
RAMP = np.dstack(
    [*np.meshgrid(np.linspace(30, 220, 96), np.linspace(200, 40, 64)), np.full((64, 96), 90)]
)
RAMP = RAMP.astype(np.uint8)
GREY = cv2.cvtColor(RAMP, cv2.COLOR_BGR2GRAY)


def read(path, topic=None):
    """The frames, and the complaints."""
    found = list(open_recording(path).frames("bow", topic))
    frames = [frame for frame in found if isinstance(frame, Frame)]
    return frames, [str(error) for error in found if isinstance(error, InputError)]


def noisy_bag(folder, kind, count=40, first=0, name="voyage"):
    make = Messages(kind)
    pictures = (
        add_noise(cv2.resize(RAMP, (320, 200)), np.random.default_rng(n), 20) for n in range(count)
    )
    entries = [
        ("/bow/image", 500 + n / 10, make.jpeg(EPOCH_S + n / 10, picture))
        for n, picture in enumerate(pictures, first)
    ]
    return write_bag(folder, kind, entries, name)


def steps(frames):
    return [round(10 * (frame.time_s - EPOCH_S)) for frame in frames]


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("kind", KINDS)
def test_every_container_gives_its_frames_on_the_headers_times(kind, tmp_path):
    file = noisy_bag(tmp_path, kind)
    for path in {file, file.parent if kind in ("db3", "mcap") else file}:
        frames, complaints = read(path)
        assert (steps(frames), complaints) == (list(range(40)), [])


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_file_is_read_as_far_as_it_goes_and_is_not_changed(kind, tmp_path):
    file = noisy_bag(tmp_path, kind)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) * 6 // 10])
    file.with_name("metadata.yaml").unlink(missing_ok=True)
    before = contents(tmp_path)
    frames, (complaint,) = read(file.parent)
    assert steps(frames) == list(range(len(frames)))
    assert 18 <= len(frames) <= 25
    assert f"{len(frames)} frames" in complaint
    assert contents(tmp_path) == before


@pytest.mark.parametrize("kind", KINDS)
def test_any_cut_or_damage_gives_frames_or_a_message(kind, tmp_path):
    file, rng = noisy_bag(tmp_path, kind, 6), np.random.default_rng(0)
    whole, sound = file.read_bytes(), dict(zip(range(6), read(file)[0], strict=True))
    given = exact = 0
    for trial in range(60):
        spot = (
            int(len(whole) * rng.random() ** 3) if trial % 2 else len(whole) - rng.integers(1, 6000)
        )
        filler = [b"", bytes(len(whole) - spot), rng.bytes(40) + whole[spot + 40 :]][trial % 3]
        file.write_bytes(whole[:spot] + filler)
        try:
            frames = read(file, "/bow/image")[0]
        except HelmsightError:
            continue
        same = [
            step in sound and np.array_equal(frame.image, sound[step].image)
            for step, frame in zip(steps(frames), frames, strict=True)
        ]
        # Where a format has no checksum, noise inside one JPEG may still decode.
        assert len(frames) <= 6
        assert same.count(False) <= (trial % 3 == 2)
        given, exact = given + len(same), exact + sum(same)
    assert exact >= max(0.9 * given, 60)


@pytest.mark.parametrize("kind", ["bag", "mcap"])
def test_a_raw_frame_whose_end_was_never_written_is_left_out(kind, tmp_path):
    pictures = [np.full((64, 96), 50 + n, np.uint8) for n in range(3)]
    make = Messages(kind)
    entries = [("/a", n, make.image(EPOCH_S + n, SIZE, "mono8", x)) for n, x in enumerate(pictures)]
    file = write_bag(tmp_path, kind, entries)
    whole = file.read_bytes()
    spot = whole.index(pictures[2].tobytes()) + 3000
    file.write_bytes(whole[:spot].ljust(len(whole), b"\0"))
    frames, (complaint,) = read(file)
    assert ([frame.image.min() for frame in frames], "cut off" in complaint) == ([50, 51], True)


def test_a_db3_that_is_cut_inside_its_last_page_says_so(tmp_path):
    make, picture = Messages("db3"), np.full((480, 640), 50, np.uint8)
    entries = [("/a", n, make.image(EPOCH_S + n, (640, 480), "mono8", picture)) for n in range(3)]
    file = write_bag(tmp_path, "db3", entries)
    file.write_bytes(file.read_bytes()[:-3000])
    frames, (complaint,) = read(file)
    assert ([frame.image.min() for frame in frames], "cut off" in complaint) == ([50, 50], True)


def test_a_whole_frame_that_ends_in_black_is_kept_when_only_the_index_is_cut(tmp_path):
    black = Messages("bag").image(EPOCH_S, SIZE, "mono8", np.zeros(SIZE[::-1], np.uint8))
    file = write_bag(tmp_path, "bag", [("/a", 0, black)])
    file.write_bytes(file.read_bytes()[:-60])
    assert len(read(file)[0]) == 1


def test_zeros_after_a_jpegs_end_do_no_harm(tmp_path):
    padded = cv2.imencode(".jpg", RAMP)[1].tobytes() + bytes(100)
    entries = [("/a", 0, Messages("mcap").compressed(EPOCH_S, np.frombuffer(padded, np.uint8)))]
    (frame,), complaints = read(write_bag(tmp_path, "mcap", entries))
    assert (np.abs(frame.image.astype(int) - RAMP).mean() < 2, complaints) == (True, [])


@pytest.mark.parametrize("kind", ["bag", "bag-lz4"])
def test_a_ros1_bag_that_was_never_closed(kind, tmp_path):
    """Its header has no index, and its last chunk has lengths of zero."""
    data = bytearray(noisy_bag(tmp_path, kind, 7).read_bytes())
    index = data.index(b"index_pos=") + 10
    del data[int.from_bytes(data[index : index + 8], "little") :]
    data[index : index + 8] = bytes(8)
    size = data.rindex(b"size=") + 5
    data[size : size + 8] = bytes(8)
    (tmp_path / "voyage.bag.active").write_bytes(data)
    frames, complaints = read(tmp_path / "voyage.bag.active")
    assert (steps(frames), len(complaints)) == (list(range(7)), 1)


def test_what_is_still_in_a_write_ahead_log_is_read(tmp_path):
    file = noisy_bag(tmp_path, "db3", 3)
    database = sqlite3.connect(file)
    database.executescript(
        "PRAGMA journal_mode=WAL;"
        "INSERT INTO messages SELECT id + 3, topic_id, timestamp + 1, data FROM messages"
    )
    copy = shutil.copytree(file.parent, tmp_path / "copy")
    database.close()
    before = contents(copy)
    assert (len(read(copy)[0]), contents(copy)) == (6, before)


@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_the_files_of_a_split_bag_are_read_in_order(kind, tmp_path):
    (tmp_path / "split").mkdir()
    for part in range(11):
        file = noisy_bag(tmp_path, kind, 1, part, f"part{part}")
        file.rename(tmp_path / "split" / f"voyage_{part}.{kind}")
    (tmp_path / "split" / f"voyage_11.{kind}").touch()
    frames, (complaint,) = read(tmp_path / "split")
    assert (steps(frames), "voyage_11" in complaint) == (list(range(11)), True)


def _mosaic(pattern):
    cells = np.array(["bgr".index(letter) for letter in pattern]).reshape(2, 2)
    return np.take_along_axis(RAMP, np.tile(cells, (32, 48))[..., None], 2)


ENCODED = {
    "bgr8": RAMP,
    "rgb8": RAMP[..., ::-1],
    "bgra8": cv2.cvtColor(RAMP, cv2.COLOR_BGR2BGRA),
    "rgba8": cv2.cvtColor(RAMP, cv2.COLOR_BGR2RGBA),
    "mono8": GREY,
    "mono16": GREY.astype("<u2") * 256,
    "16UC1": (GREY.astype("u2") * 16).astype(">u2"),
    "yuv422": cv2.cvtColor(RAMP, cv2.COLOR_BGR2YUV_UYVY),
    "yuv422_yuy2": cv2.cvtColor(RAMP, cv2.COLOR_BGR2YUV_YUY2),
    **{f"bayer_{pattern}8": _mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer_rggb16": _mosaic("rggb").astype("<u2") * 256,
}


@pytest.mark.parametrize("padding", [0, 6])
@pytest.mark.parametrize("encoding", ENCODED)
def test_raw_encodings_and_padded_rows(encoding, padding, tmp_path):
    pixels = np.ascontiguousarray(ENCODED[encoding])
    rows = np.pad(pixels.view(np.uint8).reshape(64, -1), [(0, 0), (0, padding)])
    message = Messages("mcap").image(1, SIZE, encoding, rows, int(pixels.dtype.byteorder == ">"))
    (frame,), _ = read(write_bag(tmp_path, "mcap", [("/a", 1, message)]))
    expected = GREY[..., None] if pixels.ndim == 2 else RAMP
    assert np.abs(frame.image.astype(int) - expected).max() <= 4


def test_a_bad_message_is_named_and_the_rest_are_read(tmp_path):
    make, png = Messages("bag"), cv2.imencode(".png", RAMP)[1].tobytes()
    raw = [make.image(1, SIZE, "32FC1", GREY), make.image(1, (9000, 9000), "mono8", GREY)]
    raw += [make.image(1, SIZE, "bgr8", GREY), make.image(1, SIZE, "mono8", GREY)]
    packed = [make.compressed(1, b"junk"), make.compressed(1, png, "png")]
    bag = write_bag(
        tmp_path, "bag", [*(("/raw", 1, x) for x in raw), *(("/png", 1, x) for x in packed)]
    )
    frames, complaints = read(bag, "/raw")
    assert len(frames) == 1
    assert [
        word in text for word, text in zip(("32FC1", "limit", "step"), complaints, strict=True)
    ] == [True] * 3
    (frame,), (_,) = read(bag, "png")
    assert np.array_equal(frame.image, RAMP)


@pytest.mark.parametrize("skipped", [0, 3])
def test_an_h264_stream_with_b_frames_keeps_each_pictures_own_time(skipped, tmp_path):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = *SIZE, "yuv420p"
    encoder.time_base, encoder.options = (
        Fraction(1, 10),
        {"g": "10", "bf": "2", "sc_threshold": "0"},
    )
    packets = []
    for n in range(30):
        picture = av.VideoFrame.from_ndarray(np.full((64, 96, 3), 8 * n, np.uint8), "bgr24")
        picture.pts = n
        packets += encoder.encode(picture)
    make = Messages("mcap")
    entries = [
        ("/a", n / 10, make.compressed(EPOCH_S + packet.pts / 10, bytes(packet), "h264"))
        for n, packet in enumerate([*packets, *encoder.encode(None)][skipped:])
    ]
    frames, complaints = read(write_bag(tmp_path, "mcap", entries))
    assert (steps(frames), complaints) == (list(range(10 * bool(skipped), 30)), [])
    assert [frame.image.mean() / 8 for frame in frames] == pytest.approx(steps(frames), abs=0.5)


def test_topics_are_listed_and_each_has_its_own_lens(tmp_path):
    make, lenses = Messages("db3"), {"bow": Lens.straight(SIZE, 70), "aft": Lens.straight(SIZE, 40)}
    entries = [(f"/{name}/image_raw/compressed", 7, make.jpeg(0, RAMP)) for name in lenses]
    entries += [(f"/{name}/camera_info", 8, make.camera_info(0, x)) for name, x in lenses.items()]
    bag = open_recording(write_bag(tmp_path, "db3", entries))
    with pytest.raises(ConfigError, match=r"/bow/image_raw/compressed' \(1 frames\), '/aft"):
        bag.choose(None)
    assert [bag.lens(topic).focal for topic in bag.streams] == [x.focal for x in lenses.values()]
    assert next(bag.frames("bow", "/bow/image_raw/compressed")).time_s == 7  # It has no stamp.


@pytest.mark.real_data
def test_other_peoples_bags():
    folder = DATA / "formats"
    ros1, mcap = (read(folder / name, "/dvs/image_raw") for name in ("tiny.bag", "tiny.mcap"))
    assert [frame.image.shape for frame in ros1[0]] == [(260, 346, 3)] * 4
    assert [frame.time_s for frame in ros1[0]] == [frame.time_s for frame in mcap[0]]
    assert len(read(folder / "ros2_images")[0]) == 3
    for name in ("talker.db3", "talker.mcap", "example-lz4.bag"):
        with pytest.raises(InputError, match=r"has no images\. It holds '/rosout'"):
            open_recording(folder / name)


def test_a_jpeg_of_another_size_is_not_taken_for_the_one_before(tmp_path):
    make, sizes = Messages("mcap"), [(64, 48), (64, 48), (96, 48), (64, 48)]
    entries = [
        ("/a", n, make.jpeg(EPOCH_S + n, np.zeros((height, width, 3), np.uint8)))
        for n, (width, height) in enumerate(sizes)
    ]
    recording = open_recording(write_bag(tmp_path, "mcap", entries))
    assert [x.picture.size for x in recording.frames("a", decoding=Decoding(24))] == sizes
