"""`helmsight doctor`: what would keep the service from working, and the command that mends it."""

import getpass
import grp
import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from helmsight.config.vessel import Config, load_config
from helmsight.core.errors import (
    EngineError,
    HelmsightError,
    InputError,
    NotFiniteError,
    OutputError,
)
from helmsight.core.frames import Frame, zoom_between
from helmsight.engines.catalogue import MODELS
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.engines.plans import tensorrt
from helmsight.engines.tensorrt_engine import gpu
from helmsight.outputs.output import Output
from helmsight.sources.addresses import HARDWARE_ELEMENTS, Source, without_passwords
from helmsight.sources.gstreamer import gstreamer, has_element, open_camera

_CAMERA_WAIT_S = 6.0
_JETSON = Path("/etc/nv_tegra_release")
_PACKAGES = {
    "gstreamer1.0-plugins-base": ("appsink", "videoconvert", "videoscale", "decodebin"),
    "gstreamer1.0-plugins-good": ("rtspsrc", "v4l2src", "jpegdec", "videoflip", "qtdemux"),
    "gstreamer1.0-plugins-bad": ("h264parse", "h265parse"),
    "gstreamer1.0-libav": ("avdec_h264", "avdec_h265"),
}


class Finding(NamedTuple):
    subject: str
    text: str
    fix: str | None = None
    """A command. With one, this is a fault."""

    def __str__(self) -> str:
        line = f"{'FAULT' if self.fix else 'ok':<6}{self.subject}: {without_passwords(self.text)}"
        return f"{line}\n      fix: {self.fix}" if self.fix else line


def examine(config_path: Path | None, options: EngineOptions) -> Iterator[Finding]:
    config = load_config(config_path) if config_path else None
    options = replace(options, store=options.store or (config.engines.store if config else None))
    found = list(_gstreamer())
    yield from found
    yield _gpu(options)
    yield from _engines(options)
    if config is None:
        return
    edit = f"editor {shlex.quote(str(config_path))}"
    for name in config.cameras if not found[0].fix else ():
        yield _camera(config, name, edit)
    for name, output in config.make_outputs().items():
        yield _output(f"output {name}", output, edit)


def _gstreamer() -> Iterator[Finding]:
    try:
        yield Finding("GStreamer", gstreamer()[0].version_string())
    except HelmsightError as error:
        yield Finding("GStreamer", str(error), "sudo deploy/install")
        return
    jetson = {"nvidia-l4t-gstreamer": (*HARDWARE_ELEMENTS, "nvarguscamerasrc")}
    for package, elements in (_PACKAGES | jetson if _JETSON.exists() else _PACKAGES).items():
        if missing := [element for element in elements if not has_element(element)]:
            yield Finding(
                package, f"{', '.join(missing)} missing", f"sudo apt-get install {package}"
            )
        else:
            yield Finding(package, ", ".join(elements))


def _gpu(options: EngineOptions) -> Finding:
    try:
        return Finding("GPU", f"{gpu().name}, TensorRT {tensorrt().__version__}")
    except EngineError as error:
        wanted = options.backend == "tensorrt" or (options.backend == "auto" and _JETSON.exists())
        fix = "sudo apt-get install nvidia-jetpack && sudo deploy/install" if wanted else None
        return Finding("GPU", f"none is used, because {error}", fix)


def _engines(options: EngineOptions) -> Iterator[Finding]:
    for model, spec in MODELS.items():
        try:
            with EngineSet(options) as engines:
                engine = engines.open(model)
                engine.run(**spec.probe(engine)[0])
            unfit = engines.unfit.get(model)
            yield Finding(f"engine {model}", f"the shipped one runs. {unfit}" if unfit else "runs")
        except EngineError as error:
            yield Finding(f"engine {model}", str(error), _engine_fix(model, error, options))


def _engine_fix(model: str, error: EngineError, options: EngineOptions) -> str:
    if options.models and (own := options.models / f"{model}.onnx").exists():
        return f"mv {shlex.quote(str(own))} {shlex.quote(f'{own}.unfit')}"
    is_installed = "rollback" in str(error) or isinstance(error, NotFiniteError)
    return "sudo helmsight engines rollback" if is_installed else "sudo deploy/install"


def _access(path: Path, absent: str) -> tuple[str, str] | None:
    """What keeps this user from a device, and the fix."""
    if not path.exists():
        return f"{path} does not exist. Plug it in, or choose one of those present.", absent
    if os.access(path, os.R_OK | os.W_OK):
        return None
    group, user = grp.getgrgid(path.stat().st_gid).gr_name, getpass.getuser()
    return f"{user} may not use {path}.", f"sudo usermod -aG {group} {user}"


def _camera(config: Config, name: str, edit: str) -> Finding:
    subject, settings = f"camera {name}", config.cameras[name]
    source = settings.camera_source()
    if source.device and (barred := _access(source.device, "ls -l /dev/v4l/by-id/")):
        return Finding(subject, *barred)
    try:
        height, width = _first_frame(name, source).image.shape[:2]
    except InputError as error:
        return Finding(subject, str(error), _camera_fix(source) or edit)
    lens = settings.geometry().calibration
    sizes = [*(x.drawn_at() for x in config.gauges_on(name).values()), lens.size if lens else None]
    for size in filter(None, sizes):
        if zoom_between(size, (width, height)) is None:
            text = f"It delivers {width}x{height}, but was calibrated at {size[0]}x{size[1]}."
            return Finding(subject, f"{text} Set size = {list(size)}, or calibrate it again.", edit)
    return Finding(subject, f"delivers {width}x{height}")


def _first_frame(name: str, source: Source) -> Frame:
    camera, frame = open_camera(name, source, 0, lambda waited_s: waited_s < _CAMERA_WAIT_S)
    camera.close()
    return frame


def _camera_fix(source: Source) -> str | None:
    if source.device:
        device = shlex.quote(source.address)
        return f"sudo fuser -v {device}; v4l2-ctl --list-formats-ext -d {device}"
    if source.is_remote:
        host = urlsplit(without_passwords(source.address)).hostname
        return f"ping -c 3 {shlex.quote(host or '')}"
    return "sudo systemctl restart nvargus-daemon" if source.address.startswith("csi") else None


def _output(subject: str, output: Output, edit: str) -> Finding:
    path, listing = output.address, "ls -l /dev/serial/by-id/ /dev/ttyTHS*"
    if output.device and (barred := _access(output.device, listing)):
        return Finding(subject, *barred)
    try:
        output.probe()
    except OutputError as error:
        held = "another program" in str(error)
        holders = "nvgetty helmsight" if "ttyTHS" in path else "helmsight"
        fix = f"sudo systemctl stop {holders}; sudo fuser -v {shlex.quote(path)}" if held else edit
        return Finding(subject, str(error), fix)
    return Finding(subject, f"{path} opens. {output.shortfall or ''}".rstrip())
