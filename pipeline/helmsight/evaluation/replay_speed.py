"""How near sea-line replay comes to the speed of decoding alone."""

import io
import logging
import tempfile
from collections import deque
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av
import cv2

from helmsight.core.arrays import Image
from helmsight.core.frames import Frame
from helmsight.engines.loader import EngineOptions
from helmsight.evaluation.figures import Figures
from helmsight.evaluation.speed import median_ms, sea_frames
from helmsight.rendering.voyage import HFOV_DEG
from helmsight.service.black_box.segment import Segment
from helmsight.service.replay import read_ahead
from helmsight.sources.recording import Span
from helmsight.sources.recordings import open_recording
from helmsight.workflows.replay import ReplayRequest, replay_recording
from helmsight.workflows.replay_plan import Choice

_FPS = 25
_BITS_PER_S = 8_000_000  # Usual for a 1080p network camera.


def _write_h264(path: Path, pictures: list[Image], count: int) -> None:
    """One run of pictures is encoded, and its packets are repeated."""
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", _FPS, {"preset": "veryfast", "tune": "zerolatency"})
        stream.height, stream.width = pictures[0].shape[:2]
        stream.bit_rate = _BITS_PER_S
        frames = [*(av.VideoFrame.from_ndarray(picture, "bgr24") for picture in pictures), None]
        run = [packet for frame in frames for packet in stream.encode(frame)]
        for index, first in enumerate(islice(cycle(run), count)):
            packet = av.Packet(bytes(first))
            packet.stream, packet.time_base = stream, first.time_base
            packet.pts, packet.dts, packet.is_keyframe = index, index, first.is_keyframe
            video.mux(packet)


def _write_jpeg_bag(path: Path, pictures: list[Image], count: int) -> None:
    jpegs = [
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1] for picture in pictures
    ]
    with closing(Segment(path, {})) as bag:
        for index, jpeg in enumerate(islice(cycle(jpegs), count)):
            time_s = index / _FPS
            bag.add_frame("/bow", Frame("bow", pictures[0], time_s, time_s), jpeg, None)


def _decode(path: Path) -> None:
    recording = open_recording(path)
    deque(read_ahead(recording.pending({recording.choose(None): "bow"}, Span())), maxlen=0)


def _replay(path: Path, engines: EngineOptions) -> None:
    choice = Choice(None, None, ("sealine",), None, HFOV_DEG)
    request = ReplayRequest(path, choice, engines, Span(), as_json=True, is_one_of_many=True)
    logging.disable(logging.WARNING)  # Advice on a camera's settings is of no use here.
    try:
        replay_recording(request, io.StringIO(), None)
    finally:
        logging.disable(logging.NOTSET)


def replay_report(video: Path | None, seconds: float, engines: EngineOptions) -> dict[str, Figures]:
    """Recordings that last `seconds`. Opening the file and the engine is part of the time."""
    there = sea_frames(video, 1 / _FPS)
    pictures, count = there + there[::-1], max(round(seconds * _FPS), 1)
    report: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as folder:
        for kind, name, write in (
            ("H.264 video", "sea.mp4", _write_h264),
            ("JPEG bag", "sea.mcap", _write_jpeg_bag),
        ):
            write(path := Path(folder, name), pictures, count)
            replaying = partial(_replay, path, replace(engines, backend="onnx"))
            ms = median_ms({"decode": [partial(_decode, path)], "replay": [replaying]}, rounds=2)
            report[f"Sea-line replay of a 1080p {kind} (CPU)"] = {
                "replay_frames_per_s": 1000 * count / ms["replay"],
                "decoding_alone_frames_per_s": 1000 * count / ms["decode"],
                "times_the_speed_of_decoding": ms["decode"] / ms["replay"],
            }
    return report
