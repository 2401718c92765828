"""Each command from start to exit, in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from helmsight.bench.inputs import FPS, SIZES, dial_photos, dial_video, sea_frames, there_and_back
from helmsight.bench.recordings import converted, write_h264, write_mcap, write_photos
from helmsight.bench.replay import decode
from helmsight.bench.timing import Bench, Report, median_ms
from helmsight.calibration.lens import Lens
from helmsight.calibration.targets import target_picture
from helmsight.core.errors import HelmsightError
from helmsight.rendering.boards import board_photos
from helmsight.rendering.voyage import HFOV_DEG

Run = dict[str, float]
Rows = Iterator[tuple[str, Run]]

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


def _python(program: str, *arguments: object) -> Run:
    words = list(map(str, arguments))
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-c", program, *words]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        cause = run.stderr.partition("Traceback")[0].strip()
        raise HelmsightError(f"`helmsight {' '.join(words)}` failed. {cause}")
    return dict(zip(("seconds", "peak_mb"), map(float, run.stdout.split()), strict=True))


_helmsight = partial(_python, "from helmsight.cli.main import main; main()")


def _beside_imports(*arguments: object) -> Run:
    """Medians, with the two taking turns."""
    imports = "import numpy, cv2, onnxruntime"
    runs = [[*_helmsight(*arguments).values(), _python(imports)["seconds"]] for _ in range(_ROUNDS)]
    seconds, peak_mb, imports_s = np.median(runs, 0)
    return {"seconds": seconds, "peak_mb": peak_mb, "times_the_imports": seconds / imports_s}


def _engine_options(bench: Bench) -> list[str]:
    return [f"--{name}={value}" for name, value in vars(bench.engines).items() if value]


def _beside_decoding(run: Run, path: Path) -> Run:
    return run | {"decoding_alone_seconds": median_ms({"": [partial(decode, path)]}, 1)[""] / 1000}


def _tenfold(short: Run, long: Run) -> Run:
    return {
        **long,
        "times_as_long_as_a_tenth": long["seconds"] / short["seconds"],
        "peak_mb_of_a_tenth": short["peak_mb"],
    }


def _photos(bench: Bench) -> Rows:
    folder, engines = bench.folder, _engine_options(bench)
    yield "--help", _beside_imports("--help")
    for label, size in SIZES.items():
        sea = write_photos(folder / f"sea {label}", sea_frames(bench.video, size, most=1), 1)
        dial = write_photos(folder / f"dial {label}", dial_photos(size), 1)
        for command, *arguments in (
            ("sealine", sea, _LENS),
            ("gauge", dial),
            ("scene", sea, _LENS, "--out", folder / "maps"),
            ("edges", sea, "--out", folder / "maps"),
        ):
            yield f"{command}, one {label} photo", _beside_imports(command, *arguments, *engines)
    count = round(_PHOTOS_A_SECOND * bench.seconds)
    for command, pictures in (("sealine", sea_frames(bench.video)), ("gauge", dial_photos())):
        few, many = (
            write_photos(folder / f"{command} {n}", pictures, n) for n in (count // 10, count)
        )
        short, long = (_helmsight(command, photos, *engines) for photos in (few, many))
        yield f"{command}, {count} 1080p photos", _tenfold(short, _beside_decoding(long, many))


def _replays(bench: Bench) -> Rows:
    folder, count = bench.folder, round(bench.seconds * FPS)

    def replay(path: Path, *options: object) -> Run:
        return _helmsight("replay", path, _LENS, "--json", *options, *_engine_options(bench))

    for label, size in SIZES.items():
        there = sea_frames(bench.video, size, 1 / FPS)
        pictures = there_and_back(there)
        video = write_h264(folder / f"{label}.mp4", pictures, count)
        recordings = [video, mcap := write_mcap(folder / f"{label}.mcap", pictures, count)]
        if label == "1080p":
            recordings += [converted(mcap, folder / name) for name in ("1080p.bag", "1080p-db3")]
            recordings.append(write_photos(folder / "1080p-photos", pictures, count))
        runs = {path: replay(path) for path in recordings}
        for path, run in runs.items():
            yield f"replay {path.name}, {count} frames", _beside_decoding(run, path)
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
        _beside_decoding(replay(dials, "--task=gauge"), dials),
    )


def _tools(bench: Bench) -> Rows:
    folder = bench.folder
    for label, size in islice(SIZES.items(), 2):
        views = list(board_photos(Lens.straight(size, 75), target_picture(56)))
        boards = write_photos(folder / f"boards {label}", views, len(views))
        run = _helmsight("calibrate", "camera", boards, "--out", folder / f"{label}.yaml")
        yield f"calibrate camera, {len(views)} {label} photos", _beside_decoding(run, boards)
    count = round(bench.seconds * FPS)
    level = write_mcap(folder / "level.mcap", sea_frames(None, most=1), count)
    run = _helmsight("calibrate", "mount", level, _LENS, "--out", folder / "mount.toml")
    yield f"calibrate mount, {count} 1080p frames", _beside_decoding(run, level)
    photo = write_photos(folder / "dial", dial_photos(), 1) / "0.jpg"
    yield ("calibrate dial", _helmsight("calibrate", "dial", photo, "--out", folder / "dial.toml"))
    bundle, store = folder / "bundle", f"--store={folder / 'store'}"
    backend = f"--backend={bench.engines.backend}"
    for step in (
        ("pack", bundle),
        ("install", bundle, backend),
        ("verify", backend),
        ("rollback",),
    ):
        yield f"engines {step[0]}", _helmsight("engines", store, *step)


def report(bench: Bench) -> Report:
    parts = (_photos, _replays, _tools)
    return {f"helmsight {name}": dict(run) for part in parts for name, run in part(bench)}
