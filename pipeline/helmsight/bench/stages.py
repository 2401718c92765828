"""Where each task's time goes, on small and large inputs, as the service and replay run it."""

from collections.abc import Sequence
from functools import partial

import cv2

from helmsight.bench.inputs import (
    JPEG_QUALITY,
    SIZES,
    Player,
    dial_photos,
    dial_video,
    dial_wall,
    gauge_job,
    sea_frames,
    sea_job,
)
from helmsight.bench.timing import (
    Bench,
    Calls,
    Report,
    StageTimer,
    blank_run,
    median_ms,
)
from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Image
from helmsight.core.frames import as_jpeg
from helmsight.engines.loader import EngineSet
from helmsight.evaluation.figures import share
from helmsight.perception.edges.net import net_edges
from helmsight.perception.gauge.reader import DialReader

_DIAL_COUNTS = (1, 2, 20, 24)
_SHAKE_PX = 2


def _decoding_ms(pictures: Sequence[Image]) -> float:
    files = [as_jpeg(picture, JPEG_QUALITY) for picture in pictures[:3]]
    return median_ms({"": [partial(cv2.imdecode, x, cv2.IMREAD_COLOR) for x in files]}, 2)[""]


def report(bench: Bench) -> Report:
    rows: Report = {}
    with EngineSet(bench.engines) as opened:
        engines = StageTimer(opened.open)
        paper_net, reader = blank_run(engines.open("sealine-paper")), DialReader.open(engines.open)

        def add(name: str, pictures: Sequence[Image], calls: Calls, **how: int) -> None:
            ms = engines.stages_ms(calls, **how)
            paper_ms = median_ms({"": [paper_net]}, 3)[""]
            rows[name] = {
                "jpeg_decode_ms": _decoding_ms(pictures) / how.get("each", 1),
                **ms,
                "paper_net_alone_ms": paper_ms,
                "rest_as_percent_of_paper_net": 100 * (ms["resize_ms"] + ms["post_ms"]) / paper_ms,
            }

        for label, size in SIZES.items():
            frames, photos = sea_frames(bench.video, size), dial_photos(size)
            for task in ("sealine", "scene"):
                job = sea_job(task, engines.open)
                calls = Player(job, frames, step_s=1).calls
                add(f"{task}, {label}", frames, calls, rounds=15 if task == "sealine" else 3)
            edges = partial(net_edges, engines.open("edges"), frames[0])
            add(f"edge net at full size, {label}", frames, [edges], rounds=2)
            firsts = [partial(reader.read, photo, DialSetup()) for photo in photos]
            add(f"a new dial, {label}", photos, firsts, rounds=3)
        for count in _DIAL_COUNTS:
            wall, setups = dial_wall(count, 0)
            first = partial(reader.read, wall, DialSetup())
            add(name := f"each of {count} new dials", [wall], [first], rounds=3, each=count)
            rows[name]["answered"] = share([x.reading.value is not None for x in first()])
            for shake_px in (0, _SHAKE_PX) if count == 1 else (0,):
                job = gauge_job(engines.open, setups)
                video = Player(job, dial_video(count, shake_px))
                name = f"each of {count} known dials" + (", shaking" if shake_px else "")
                add(name, [wall], video.calls, rounds=2 if count > 2 else 5, each=count)
                rows[name]["answered"] = share(video.answers())
    return rows
