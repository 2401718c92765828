"""Each command from start to exit, in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from helmsight.calibration.lens import Lens
from helmsight.calibration.targets import target_picture
from helmsight.core.errors import HelmsightError
from helmsight.evaluation.bench.inputs import FPS, SIZES, dial_photos, dial_video, sea_frames
from helmsight.evaluation.bench.recordings import converted, write_h264, write_mcap, write_photos
from helmsight.evaluation.bench.replay import decode
from helmsight.evaluation.bench.timing import Bench, Report, median_ms
from helmsight.evaluation.figures import Figures
from helmsight.rendering.boards import board_photos
from helmsight.rendering.voyage import HFOV_DEG

Rows = Iterator[tuple[str, Figures]]

_LENS = f"--hfov={HFOV_DEG}"
_ROUNDS = 7  # Of the short commands.
_PHOTOS_A_SECOND = 50  # Of `--seconds`: 1,000 by default.
# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


def _python(*arguments: object, rounds: int = 1) -> dict[str, float]:
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    runs = [subprocess.run(command, capture_output=True, text=True) for _ in range(rounds)]
    if failed := next((run for run in runs if run.returncode), None):
        cause = failed.stderr.partition("Traceback")[0].strip()
        raise HelmsightError(f"`{' '.join(command[4:])}` failed. {cause}")
    seconds, peak_mb = np.median([list(map(float, run.stdout.split())) for run in runs], 0)
    return {"seconds": seconds, "peak_mb": peak_mb}


_helmsight = partial(_python, "-m", "helmsight")


def _engine_options(bench: Bench) -> list[str]:
    return [f"--{name}={value}" for name, value in vars(bench.engines).items() if value]


def _beside_decoding(run: dict[str, float], path: Path) -> dict[str, float]:
    return run | {"decoding_alone_seconds": median_ms({"": [partial(decode, path)]}, 1)[""] / 1000}


def _tenfold(short: dict[str, float], long: dict[str, float]) -> Figures:
    return {
        **long,
        "times_as_long_as_a_tenth": long["seconds"] / short["seconds"],
        "peak_mb_of_a_tenth": short["peak_mb"],
    }


def _photos(bench: Bench) -> Rows:
    folder, engines = bench.folder, _engine_options(bench)
    yield "--help", {**_helmsight("--help", rounds=_ROUNDS)}
    for label, size in SIZES.items():
        sea = write_photos(folder / f"sea {label}", sea_frames(bench.video, size, most=1), 1)
        dial = write_photos(folder / f"dial {label}", dial_photos(size), 1)
        imports_s = _python("-c", "import numpy, cv2, onnxruntime", rounds=_ROUNDS)["seconds"]
        for command, *arguments in (
            ("sealine", sea, _LENS),
            ("gauge", dial),
            ("scene", sea, _LENS, "--out", folder / "maps"),
            ("edges", sea, "--out", folder / "maps"),
        ):
            run = _helmsight(command, *arguments, *engines, rounds=_ROUNDS)
            ratio = {"times_the_imports": run["seconds"] / imports_s}
            yield f"{command}, one {label} photo", {**run, **ratio}
    count = round(_PHOTOS_A_SECOND * bench.seconds)
    for command, pictures in (("sealine", sea_frames(bench.video)), ("gauge", dial_photos())):
        few, many = (
            write_photos(folder / f"{command} {n}", pictures, n) for n in (count // 10, count)
        )
        short, long = (_helmsight(command, photos, *engines) for photos in (few, many))
        yield f"{command}, {count} 1080p photos", _tenfold(short, _beside_decoding(long, many))


def _replays(bench: Bench) -> Rows:
    folder, count = bench.folder, round(bench.seconds * FPS)

    def replay(path: Path, *options: object) -> dict[str, float]:
        return _helmsight("replay", path, _LENS, "--json", *options, *_engine_options(bench))

    for label, size in SIZES.items():
        there = sea_frames(bench.video, size, 1 / FPS)
        pictures = there + there[::-1]
        video = write_h264(folder / f"{label}.mp4", pictures, count)
        recordings = [video, mcap := write_mcap(folder / f"{label}.mcap", pictures, count)]
        if label == "1080p":
            recordings += [converted(mcap, folder / name) for name in ("1080p.bag", "1080p-db3")]
            recordings.append(write_photos(folder / "1080p-photos", pictures, count))
        runs = {path: replay(path) for path in recordings}
        for path, run in runs.items():
            yield f"replay {path.name}, {count} frames", {**_beside_decoding(run, path)}
        if label == "1080p":
            long = write_mcap(folder / "long.mcap", pictures, 10 * count)
            yield f"replay {mcap.name}, {10 * count} frames", _tenfold(runs[mcap], replay(long))
            reports = [replay(path, "--report", folder / "page.html") for path in (mcap, long)]
            yield f"replay {mcap.name} --report, {10 * count} frames", _tenfold(*reports)
            long.unlink()
            yield f"replay {mcap.name} --video", {**replay(mcap, "--video", folder / "out.mp4")}
    dials = write_mcap(folder / "dials.mcap", dial_video(3), count)
    yield (
        f"replay three dials, {count} frames",
        {**_beside_decoding(replay(dials, "--task=gauge"), dials)},
    )


def _tools(bench: Bench) -> Rows:
    folder = bench.folder
    for label, size in islice(SIZES.items(), 2):
        views = list(board_photos(Lens.straight(size, 75), target_picture(56)))
        boards = write_photos(folder / f"boards {label}", views, len(views))
        run = _helmsight("calibrate", "camera", boards, "--out", folder / f"{label}.yaml")
        yield f"calibrate camera, {len(views)} {label} photos", {**_beside_decoding(run, boards)}
    count = round(bench.seconds * FPS)
    level = write_mcap(folder / "level.mcap", sea_frames(None, most=1), count)
    run = _helmsight("calibrate", "mount", level, _LENS, "--out", folder / "mount.toml")
    yield f"calibrate mount, {count} 1080p frames", {**_beside_decoding(run, level)}
    photo = write_photos(folder / "dial", dial_photos(), 1) / "0.jpg"
    yield (
        "calibrate dial",
        {**_helmsight("calibrate", "dial", photo, "--out", folder / "dial.toml")},
    )
    bundle, store = folder / "bundle", f"--store={folder / 'store'}"
    backend = f"--backend={bench.engines.backend}"
    for step in (
        ("pack", bundle),
        ("install", bundle, backend),
        ("verify", backend),
        ("rollback",),
    ):
        yield f"engines {step[0]}", {**_helmsight("engines", store, *step)}


def report(bench: Bench) -> Report:
    parts = (_photos, _replays, _tools)
    return {f"helmsight {name}": figures for part in parts for name, figures in part(bench)}
