"""The service with more and more cameras."""

from helmsight.bench.inputs import FPS, SIZES, sea_frames, there_and_back
from helmsight.bench.recordings import write_h264
from helmsight.bench.service import camera_table, watch
from helmsight.bench.timing import Bench, Report

_LOADS = (("480p", 1), ("480p", 8), ("1080p", 1), ("1080p", 2), ("1080p", 4), ("4K", 1))


def report(bench: Bench) -> Report:
    rows: Report = {}
    for label, count in _LOADS:
        there = sea_frames(bench.video, SIZES[label], 1 / FPS)
        clip = write_h264(bench.folder / "clip.mp4", there_and_back(there), 20 * len(there))
        tables = [camera_table(f"c{n}", clip.as_uri(), ["sealine"]) for n in range(count)]
        run = watch(bench.folder, tables, bench.seconds / 2)
        rows[f"The service on two cores, H.264 cameras at {label}: {count}"] = (
            {**run.latency(), "peak_resident_mb": max(run.resident_mb)} if run else {"p99_ms": None}
        )
    return rows
