"""The service's memory and latency on the CPU, measured on `helmsight run` in its own process."""

import json
import logging
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from helmsight.core.clock import monotonic_s
from helmsight.evaluation.figures import Figures
from helmsight.evaluation.speed import FULL_HD
from helmsight.outputs.pictures import VideoFileWriter
from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG, Voyage
from helmsight.workflows.terminal import PseudoTerminal

log = logging.getLogger(__name__)

_FPS = 25
_CORES = 2
_DIALS = 4
_SETTLING_S = 2


class _Run(NamedTuple):
    resident_mb: list[float]
    attitude_hz: float
    cores: float
    state: dict[str, Any]


def _write_clip(path: Path) -> list[str]:
    """A looping sea with dials along its foot. Returns the config of each dial."""
    voyage, panel, tables = Voyage(FULL_HD), Panel(), []
    width, height = panel.size
    with closing(VideoFileWriter(path, _FPS)) as video:
        for step in range(2 * _FPS):
            time_s = min(step, 2 * _FPS - step) / _FPS
            image = voyage.picture(time_s)
            dials = np.tile(panel.picture(time_s), (1, 2, 1))[:, : _DIALS * width // 3]
            image[-height:, : dials.shape[1]] = dials
            video.write(image)
    for slot in range(_DIALS):
        dial = panel.dials[slot % 3]
        box = np.add(dial.box or (), (slot // 3 * width, FULL_HD[1] - height) * 2).tolist()
        tables.append(
            f'[gauges.g{slot}]\ncamera = "bow"\nmin = {dial.min}\nmax = {dial.max}\n{box = }'
        )
    return tables


def _camera(name: str, clip: Path, tasks: list[str]) -> str:
    return f'[cameras.{name}]\nsource = "{clip.as_uri()}"\nhfov_deg = {HFOV_DEG}\n{tasks = }'


def _watch(folder: Path, tables: list[str], seconds: float) -> _Run | None:
    config, complaints = folder / "bench.toml", folder / "log"
    with closing(PseudoTerminal()) as terminal, complaints.open("w") as log_file:
        ports = f'[outputs.bridge]\nport = "{terminal.path}"\n[status]\nport = 0'
        config.write_text("\n".join([*tables, ports]))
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


def _sample(pid: int, terminal: PseudoTerminal, complaints: Path, seconds: float) -> _Run:
    def cpu_s() -> float:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    time.sleep(min(_SETTLING_S, seconds))
    terminal.lines()
    resident_mb: list[float] = []
    sentences, start_s, start_cpu_s = 0, monotonic_s(), cpu_s()
    while len(resident_mb) < 4 or monotonic_s() - start_s < seconds:
        time.sleep(min(0.25, seconds / 8))
        sentences += sum(b"ROLL" in line for line in terminal.lines())
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        resident_mb.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
    elapsed_s, used_s = monotonic_s() - start_s, cpu_s() - start_cpu_s
    (address,) = re.findall(r"http://([\d.:]+)/", complaints.read_text())
    with closing(HTTPConnection(address, timeout=10)) as page:
        page.request("GET", "/state.json")
        state = json.load(page.getresponse())
    return _Run(resident_mb, sentences / elapsed_s, used_s / elapsed_s, state)


def service_report(seconds: float) -> dict[str, Figures]:
    memory: Figures = {"peak_resident_mb": None}
    latency: Figures = {"p99_ms": None}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        gauges = _write_clip(clip := folder / "clip.mp4")
        bow = _camera("bow", clip, ["sealine", "gauge"])
        if run := _watch(folder, [f"{bow}\nfind_dials = false", gauges[0]], seconds):
            quarters = [float(np.median(part)) for part in np.array_split(run.resident_mb, 4)]
            memory = {
                "peak_resident_mb": max(run.resident_mb),
                "second_quarter_mb": quarters[1],
                "last_quarter_mb": quarters[3],
                "attitude_sentences_per_s": run.attitude_hz,
            }
        if run := _watch(
            folder, [bow, _camera("stern", clip, ["sealine", "edges"]), *gauges], seconds
        ):
            (output,) = run.state["outputs"]
            latency = {
                "median_ms": 1000 * (output["latency_median_s"] or np.nan),
                "p99_ms": 1000 * (output["latency_p99_s"] or np.nan),
                "attitude_sentences_per_s": run.attitude_hz,
                "dials_with_a_value": sum(g["value"] is not None for g in run.state["gauges"]),
                "cores_used": run.cores,
            }
    return {
        "The service's memory: one 1080p camera, attitude and a dial (CPU)": memory,
        "Frame to attitude at the port: two 1080p cameras, four dials, edges, two cores": latency,
    }
