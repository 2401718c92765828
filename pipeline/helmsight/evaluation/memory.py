"""The service's resident memory, with one 1080p camera and both tasks on the CPU."""

import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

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
_HEADING = "The service, one 1080p camera, both tasks (CPU)"


def _write_scene(folder: Path, port: str) -> Path:
    """A looping clip of the sea with a dial in its corner, and the config that reads it."""
    voyage, panel = Voyage(FULL_HD), Panel()
    dial = panel.dials[0]
    assert dial.box is not None
    left, top, right, bottom = map(int, dial.box)
    with closing(VideoFileWriter(folder / "clip.mp4", _FPS)) as video:
        for time_s in np.arange(_FPS) / _FPS:
            image = voyage.picture(time_s)
            image[top - bottom :, : right - left] = panel.picture(time_s)[top:bottom, left:right]
            video.write(image)
    config = folder / "bench.toml"
    config.write_text(
        f'[cameras.bow]\nsource = "{(folder / "clip.mp4").as_uri()}"\nhfov_deg = {HFOV_DEG}\n'
        f'tasks = ["sealine", "gauge"]\n'
        f'[gauges.oil]\ncamera = "bow"\nmin = {dial.min}\nmax = {dial.max}\n'
        f"box = {[0, FULL_HD[1] + top - bottom, right - left, FULL_HD[1]]}\n"
        f'[outputs.bridge]\nport = "{port}"\n'
    )
    return config


def memory_report(seconds: float) -> dict[str, Figures]:
    """Runs `helmsight run` as its own process, so that nothing of the benchmark is counted."""
    resident_mb, sentences = [], 0
    with tempfile.TemporaryDirectory() as folder, closing(PseudoTerminal()) as terminal:
        config = _write_scene(Path(folder), terminal.path)
        command = [sys.executable, "-m", "helmsight", "run", "--backend=onnx", f"--config={config}"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
            try:
                terminal.lines(wait_s=10)
                start_s = monotonic_s()
                while service.poll() is None and monotonic_s() - start_s < seconds:
                    time.sleep(min(0.25, seconds / 8))
                    sentences += sum(b"ROLL" in line for line in terminal.lines())
                    pages = int(Path(f"/proc/{service.pid}/statm").read_text().split()[1])
                    resident_mb.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
                elapsed_s = monotonic_s() - start_s
            finally:
                service.terminate()
            complaint = service.communicate()[1]
    if service.returncode or not sentences or len(resident_mb) < 4:
        log.warning("The service did not run: %s", complaint.strip().rpartition("\n")[2])
        return {_HEADING: {"peak_resident_mb": None}}
    quarters = [float(np.median(part)) for part in np.array_split(resident_mb, 4)]
    return {
        _HEADING: {
            "peak_resident_mb": max(resident_mb),
            "second_quarter_mb": quarters[1],
            "last_quarter_mb": quarters[3],
            "attitude_sentences_per_s": sentences / elapsed_s,
        }
    }
