"""What a camera's `source` means in GStreamer's launch syntax."""

import re
from pathlib import Path
from urllib.parse import unquote

from helmsight.core.errors import ConfigError


def source_file(source: str) -> Path | None:
    match = re.fullmatch(r"file://(?:localhost(?=/))?(.*)", source)
    return Path(unquote(match[1])) if match else None


def launch_line(source: str) -> str:
    """The pipeline up to decoded video."""
    if source.startswith("gst:"):
        return source.removeprefix("gst:").strip()
    if path := source_file(source):
        return f"filesrc location={_quoted(str(path))} ! decodebin ! videoflip video-direction=auto"
    if source.startswith("rtsp://"):
        return (
            f"rtspsrc location={_quoted(source)} latency=0 protocols=tcp "
            "! application/x-rtp,media=video ! decodebin"
        )
    if source.startswith(("/dev/video", "/dev/v4l/")):
        return f"v4l2src device={_quoted(source)} ! decodebin"
    if match := re.fullmatch(r"csi://(\d+)", source):
        return f"nvarguscamerasrc sensor-id={match[1]} ! nvvidconv ! video/x-raw,format=BGRx"
    raise ConfigError(
        f"{without_passwords(source)!r} is not a camera source. Use file:///clip.mp4, "
        "'gst: PIPELINE', rtsp://HOST/PATH, /dev/video0 or csi://0."
    )


def without_passwords(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*(?=@)|(?<=user-pw=)\S+", "***", text)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
