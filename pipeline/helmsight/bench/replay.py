"""How near sea-line replay comes to the speed of decoding alone."""

import io
import logging
import math
from collections import deque
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2

from helmsight.bench.inputs import FPS, sea_frames, there_and_back
from helmsight.bench.recordings import write_h264, write_mcap
from helmsight.bench.timing import Bench, Report, median_ms
from helmsight.engines.loader import EngineOptions
from helmsight.perception.sealine.estimator import ENOUGH_ROWS
from helmsight.rendering.voyage import HFOV_DEG
from helmsight.replay.plan import Choice
from helmsight.replay.single import ReplayRequest, replay_recording
from helmsight.sources.recording import Decoding, Span
from helmsight.sources.recordings import open_recording


def decode(path: Path, enough_rows: float = math.inf) -> None:
    """Every frame to BGR, or only as far as the sea-line needs, on a replay's threads."""
    decoding = Decoding(enough_rows, whole=False)
    deque(open_recording(path, FPS).frames("bow", decoding=decoding), maxlen=0)


def _opencv_decode(path: Path) -> None:
    capture = cv2.VideoCapture(str(path))
    while capture.read()[0]:
        pass


def _replay(path: Path, engines: EngineOptions) -> None:
    choice = Choice(None, None, ("sealine",), None, HFOV_DEG)
    request = ReplayRequest(path, choice, engines, Span(), as_json=True, is_one_of_many=True)
    logging.disable(logging.WARNING)  # Advice on a camera's settings is of no use here.
    try:
        replay_recording(request, io.StringIO(), None)
    finally:
        logging.disable(logging.NOTSET)


def report(bench: Bench) -> Report:
    """Opening the file and the engine is part of the time."""
    there = sea_frames(bench.video, step_s=1 / FPS)
    pictures, count = there_and_back(there), round(bench.seconds * FPS)
    rows: Report = {}
    for kind, path in (
        ("H.264 video", write_h264(bench.folder / "sea.mp4", pictures, count)),
        ("JPEG bag", write_mcap(bench.folder / "sea.mcap", pictures, count)),
    ):
        work = {
            "replay": [partial(_replay, path, replace(bench.engines, backend="onnx"))],
            "decoding_alone": [partial(decode, path)],
            "sparing_decoding": [partial(decode, path, ENOUGH_ROWS)],
        }
        if path.suffix == ".mp4":
            work["opencv_decoding"] = [partial(_opencv_decode, path)]
        ms = median_ms(work, rounds=3)
        quickest_ms = min(ms["decoding_alone"], ms.get("opencv_decoding", math.inf))
        rows[f"Sea-line replay of a 1080p {kind} (CPU)"] = {
            **{f"{name}_frames_per_s": 1000 * count / each for name, each in ms.items()},
            "times_the_speed_of_decoding": quickest_ms / ms["replay"],
        }
    return rows
