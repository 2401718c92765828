"""What a camera's `source` means in GStreamer's launch syntax."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from helmsight.core.errors import ConfigError

HARDWARE_ELEMENTS = ("nvv4l2decoder", "nvvidconv")
"""A Jetson's decoder and scaler."""


@dataclass(frozen=True)
class Source:
    address: str
    size: tuple[int, int] | None = None
    """A local camera is asked for this size, and any other source is scaled to it."""
    fps: int | None = None
    """A local camera is asked for this rate."""
    mirror: bool = False
    """Whether its pictures come with left and right swapped."""

    def __repr__(self) -> str:
        return f"Source({without_passwords(self.address)!r})"

    @property
    def file(self) -> Path | None:
        match = re.fullmatch(r"file://(?:localhost(?=/))?(.*)", self.address)
        return Path(unquote(match[1])) if match else None

    @property
    def device(self) -> Path | None:
        return Path(self.address) if self.address.startswith(("/dev/video", "/dev/v4l/")) else None

    @property
    def is_remote(self) -> bool:
        return self.address.startswith(("rtsp://", "rtsps://"))

    def launch_lines(self, *, hardware: bool) -> list[str]:
        """Pipelines up to decoded video, to be tried in turn until one suits the stream."""
        size = ",width={},height={}".format(*self.size) if self.size else ""
        mode = size + (f",framerate={self.fps}/1" if self.fps else "")
        scaled = f" ! videoscale add-borders=false ! video/x-raw{size}" if size else ""
        from_nvmm = f"nvvidconv ! video/x-raw,format=BGRx{size}"
        if self.address.startswith("gst:"):
            return [self.address.removeprefix("gst:").strip() + scaled]
        if match := re.fullmatch(r"csi://(\d+)", self.address):
            camera = f"nvarguscamerasrc sensor-id={match[1]} ! video/x-raw(memory:NVMM){mode}"
            return [f"{camera} ! {from_nvmm}"]
        if self.device:
            camera = f"v4l2src device={_quoted(self.address)}"
            # USB carries large raw frames only at a few a second, so MJPEG comes first.
            mjpeg = f"{camera} ! image/jpeg{mode}"
            decoded = [f"{mjpeg} ! nvv4l2decoder mjpeg=1 ! {from_nvmm}"] if hardware else []
            return [*decoded, f"{mjpeg} ! jpegdec", f"{camera} ! video/x-raw{mode}"]
        if self.file:
            stream, upright = f"filesrc location={_quoted(str(self.file))}", _UPRIGHT
        elif self.is_remote:
            stream, upright = f"rtspsrc location={_quoted(self.address)} {_RTSP}", ""
        else:
            raise ConfigError(
                f"{without_passwords(self.address)!r} is not a camera source. Use "
                "file:///clip.mp4, 'gst: PIPELINE', rtsp://HOST/PATH, /dev/video0 or csi://0."
            )
        decoded = (
            [f"{stream} ! parsebin ! nvv4l2decoder ! {from_nvmm}{upright}"] if hardware else []
        )
        software = "decodebin force-sw-decoders=true" if hardware else "decodebin"
        return [*decoded, f"{stream} ! {software}{upright}{scaled}"]


_UPRIGHT = " ! videoflip video-direction=auto"
_RTSP = "latency=0 protocols=tcp ! application/x-rtp,media=video"
_SECRETS = re.compile(
    r"(?<=://)\S*(?=@)|(?:(?<=-pw=)|(?<=password=)|(?<=pwd=)|(?<=pass=)|(?<=token=))"
    r"""("[^"]*"|'[^']*'|[^\s&]+)""",
    re.IGNORECASE,
)


def without_passwords(text: str) -> str:
    return _SECRETS.sub("***", text)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
