"""Writing recordings to replay. One run of pictures is encoded, and then repeated."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import av

from helmsight.bench.inputs import FPS, JPEG_QUALITY
from helmsight.black_box.segment import Segment
from helmsight.core.arrays import Image
from helmsight.core.frames import Frame, as_jpeg
from helmsight.core.pictures import BgrPicture

_BITS_PER_PIXEL = 0.154  # 8 Mbit/s, which is usual for a 1080p network camera.


def write_h264(path: Path, pictures: Sequence[Image], count: int) -> Path:
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", FPS, {"preset": "veryfast", "tune": "zerolatency"})
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.bit_rate = round(_BITS_PER_PIXEL * FPS * encoder.height * encoder.width)
        frames = [*(av.VideoFrame.from_ndarray(picture, "bgr24") for picture in pictures), None]
        run = [packet for frame in frames for packet in stream.encode(frame)]
        for index, first in enumerate(islice(cycle(run), count)):
            packet = av.Packet(bytes(first))
            packet.stream, packet.time_base = stream, first.time_base
            packet.pts, packet.dts, packet.is_keyframe = index, index, first.is_keyframe
            video.mux(packet)
    return path


def write_mcap(path: Path, pictures: Sequence[Image], count: int) -> Path:
    """Of JPEG messages, in chunks of about 1 MB as ROS writes them."""
    jpegs = [as_jpeg(picture, JPEG_QUALITY) for picture in pictures]
    with closing(Segment(path, {})) as bag:
        for index, data in enumerate(islice(cycle(jpegs), count), 1):
            bag.add_frame(
                "/bow", Frame("bow", BgrPicture(pictures[0]), index / FPS, index / FPS), data, None
            )
            if index % (1 + 10**6 // len(data)) == 0:
                bag.flush()
    return path


def converted(mcap: Path, target: Path) -> Path:
    """To a ROS 1 bag if the target ends in .bag, else to a ROS 2 folder with a .db3."""
    command = [sys.executable, "-m", "rosbags.convert", f"--src={mcap}", f"--dst={target}"]
    subprocess.run(command, check=True)
    return target


def write_photos(folder: Path, pictures: Sequence[Image], count: int) -> Path:
    folder.mkdir()
    jpegs = [as_jpeg(picture, JPEG_QUALITY).tobytes() for picture in pictures[:count]]
    for index, data in enumerate(islice(cycle(jpegs), count)):
        (folder / f"{index}.jpg").write_bytes(data)
    return folder
