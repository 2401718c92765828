"""The service's memory and latency on the CPU, measured on `helmsight run` in its own process."""

import json
import logging
import os
import re
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from helmsight.bench.inputs import FPS, FULL_HD, dial_wall
from helmsight.bench.timing import Bench, Report
from helmsight.core.clock import SYSTEM_CLOCK
from helmsight.evaluation.figures import Figures
from helmsight.outputs.video import VideoFileWriter
from helmsight.rendering.voyage import HFOV_DEG, Voyage
from helmsight.workflows.terminal import PseudoTerminal

log = logging.getLogger(__name__)

_CORES = 2
_DIALS = 4
_SETTLING_S = 2


class Run(NamedTuple):
    resident_mb: list[float]
    attitude_hz: float
    cores: float
    state: dict[str, Any]

    def latency(self) -> Figures:
        (output,) = self.state["outputs"]
        seconds = {name: output[f"latency_{name}_s"] for name in ("median", "p99")}
        return {
            **{f"{name}_ms": value and 1000 * value for name, value in seconds.items()},
            "attitude_sentences_per_s": self.attitude_hz,
            "cores_used": self.cores,
        }


def _write_clip(path: Path) -> list[str]:
    """A looping sea with dials along its foot. Returns the config of each dial."""
    voyage = Voyage(FULL_HD)
    with closing(VideoFileWriter(path, FPS)) as video:
        for step in range(2 * FPS):
            time_s = min(step, 2 * FPS - step) / FPS
            image, (wall, dials) = voyage.picture(time_s), dial_wall(_DIALS, time_s)
            image[-len(wall) :, : wall.shape[1]] = wall
            video.write(image)
    boxes = [np.add(dial.box or (), (0, len(image) - len(wall)) * 2).tolist() for dial in dials]
    return [
        f'[gauges.{dial.name}]\ncamera = "bow"\nmin = {dial.min}\nmax = {dial.max}\n{box = }'
        for dial, box in zip(dials, boxes, strict=True)
    ]


def camera_table(name: str, source: str, tasks: list[str]) -> str:
    return f'[cameras.{name}]\nsource = "{source}"\nhfov_deg = {HFOV_DEG}\n{tasks = }'


def watch(folder: Path, tables: list[str], seconds: float) -> Run | None:
    config, complaints = folder / "bench.toml", folder / "log"
    with closing(PseudoTerminal()) as terminal, complaints.open("w") as log_file:
        ports = f'[outputs.bridge]\nport = "{terminal.path}"\n[status]\nport = 0'
        config.write_text("\n".join([*tables, ports, '[memory]\nfolder = "memory"']))
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:_CORES]))
        command = [sys.executable, "-m", "helmsight", "run", "--backend=onnx", f"--config={config}"]
        with subprocess.Popen(["taskset", "-c", cores, *command], stderr=log_file) as service:
            try:
                if terminal.lines(wait_s=10) and service.poll() is None:
                    return _sample(service.pid, terminal, complaints, seconds)
            finally:
                service.terminate()
    log.warning("The service did not run: %s", complaints.read_text().strip().rpartition("\n")[2])
    return None


def _sample(pid: int, terminal: PseudoTerminal, complaints: Path, seconds: float) -> Run:
    def cpu_s() -> float:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    time.sleep(min(_SETTLING_S, seconds))
    terminal.lines()
    resident_mb: list[float] = []
    sentences, start_s, start_cpu_s = 0, SYSTEM_CLOCK.now_s(), cpu_s()
    while len(resident_mb) < 4 or SYSTEM_CLOCK.now_s() - start_s < seconds:
        time.sleep(min(0.25, seconds / 8))
        sentences += sum(b"ROLL" in line for line in terminal.lines())
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        resident_mb.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
    elapsed_s, used_s = SYSTEM_CLOCK.now_s() - start_s, cpu_s() - start_cpu_s
    (address,) = re.findall(r"http://([\d.:]+)/", complaints.read_text())
    with closing(HTTPConnection(address, timeout=10)) as page:
        page.request("GET", "/state.json")
        state = json.load(page.getresponse())
    return Run(resident_mb, sentences / elapsed_s, used_s / elapsed_s, state)


def report(bench: Bench) -> Report:
    memory: Figures = {"peak_resident_mb": None}
    folder, seconds = bench.folder, bench.seconds
    gauges = _write_clip(clip := folder / "clip.mp4")
    bow = camera_table("bow", clip.as_uri(), ["sealine", "gauge"])
    if run := watch(folder, [f"{bow}\nfind_dials = false", gauges[0]], seconds):
        quarters = [float(np.median(part)) for part in np.array_split(run.resident_mb, 4)]
        memory = {
            "peak_resident_mb": max(run.resident_mb),
            "second_quarter_mb": quarters[1],
            "last_quarter_mb": quarters[3],
            "attitude_sentences_per_s": run.attitude_hz,
        }
    latency: Figures = {"p99_ms": None}
    stern = camera_table("stern", clip.as_uri(), ["sealine", "edges"])
    if run := watch(folder, [bow, stern, *gauges], seconds):
        valued = sum(gauge["value"] is not None for gauge in run.state["gauges"])
        latency = {**run.latency(), "dials_with_a_value": valued}
    silent = [
        camera_table("bow", "gst: appsrc is-live=true", ["sealine", "gauge"]),
        camera_table("stern", (folder / "unplugged.mp4").as_uri(), ["sealine", "edges"]),
    ]
    idle = watch(folder, silent, seconds)
    return {
        "The service's memory: one 1080p camera, attitude and a dial (CPU)": memory,
        "Frame to attitude at the port: two 1080p cameras, four dials, edges, two cores": latency,
        "The service with no frames: one camera silent, and one unplugged": {
            "percent_of_a_core": idle and 100 * idle.cores
        },
    }
