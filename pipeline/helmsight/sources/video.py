"""Video files as recordings, and FFmpeg's pictures as frames."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from helmsight.core.arrays import Array, Image
from helmsight.core.errors import InputError
from helmsight.core.pictures import BgrPicture, PlanarPicture
from helmsight.sources.images import MAX_PIXELS, check_size, is_image_name
from helmsight.sources.recording import Decoded, Pending, Recording, Span, ready

_SEEK_S = 10.0  # A later start is sought, where an earlier one is decoded up to.
_PLANAR = {f"yuv{span}{chroma}p" for span in ("", "j") for chroma in (420, 422, 444)}
# Cameras write tags that are not UTF-8. From 19, PyAV puts up with them unasked.
_ANY_METADATA: Any = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_BT709, _FULL_RANGE = 1, 2  # FFmpeg's numbers.


def set_up(decoder: Any) -> None:
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    decoder.thread_type = "AUTO"
    # Its threads wait on each other's frames, so it takes a spare one to fill the cores.
    decoder.thread_count = min(len(os.sched_getaffinity(0)) + 1, 16)


@cache
def _bgr_from_yuv(*, bt709: bool, full_range: bool) -> Array:
    red, blue = (0.2126, 0.0722) if bt709 else (0.299, 0.114)
    luma = np.array([blue, 1 - red - blue, red])
    forward = np.array(
        [luma, (np.eye(3)[0] - luma) / (2 - 2 * blue), (np.eye(3)[2] - luma) / (2 - 2 * red)]
    )
    matrix = np.linalg.inv(forward) * (1 if full_range else 255 / np.array([219, 224, 224]))
    return np.column_stack([matrix, -matrix @ (0 if full_range else 16, 128, 128)])


def _is_reflected(picture: av.VideoFrame) -> bool:
    """Whether its display matrix, FFmpeg's nine int32, mirrors it as well as turning it."""
    try:
        matrix: Any = picture.side_data.get("DISPLAYMATRIX")
    except ValueError:  # PyAV raises on a kind of side data that is newer than itself.
        return False
    if matrix is None:
        return False
    return bool(np.linalg.det(np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2]) < 0)


class Converter:
    """For one stream. Pictures of `enough_rows` or more are left as planes."""

    def __init__(self, camera: str, enough_rows: float, pixel_aspect: float = 1.0) -> None:
        self._camera, self._enough_rows, self._aspect = camera, enough_rows, pixel_aspect
        self._reformatter, self._lock = VideoReformatter(), threading.Lock()
        self._is_reflected: bool | None = None

    def frame(self, picture: av.VideoFrame, time_s: float) -> Decoded:
        if self._is_reflected is None:  # Only once: PyAV's side data keeps its picture alive.
            self._is_reflected = _is_reflected(picture)
        turns, layout = round(picture.rotation / 90) % 4, picture.format.name
        is_upright = not (turns or self._is_reflected)
        if picture.height >= self._enough_rows and layout in _PLANAR and is_upright:
            yuv = [
                np.ndarray((x.height, x.width), np.uint8, x, 0, (x.line_size, 1))  # type: ignore[arg-type]
                for x in picture.planes
            ]
            full = "j" in layout or picture.color_range == _FULL_RANGE
            to_bgr = _bgr_from_yuv(bt709=picture.colorspace == _BT709, full_range=full)
            size = picture.width, picture.height
            planes = PlanarPicture(yuv, size, partial(self._image, picture), to_bgr)
            return Decoded(self._camera, planes, time_s, self._aspect)
        # `rotation` says where the x axis goes, which leaves any reflection to the y axis.
        image = self._image(picture)[:: -1 if self._is_reflected else 1]
        image = np.ascontiguousarray(np.rot90(image, turns))
        return Decoded(self._camera, BgrPicture(image), time_s, self._aspect ** (-1) ** turns)

    def _image(self, picture: av.VideoFrame) -> Image:
        with self._lock:
            bgr = self._reformatter.reformat(
                picture, format="bgr24", src_color_range=picture.color_range, threads=1
            )
        return np.ascontiguousarray(bgr.to_ndarray())


class VideoFile(Recording):
    def __init__(self, path: Path) -> None:
        if is_image_name(path):
            raise InputError(f"{path} is one photo. Use `sealine` or `gauge`, or give its folder.")
        self.path, self.files = path, [path]
        with self._open() as video:
            stream = video.streams.video[0]
            check_size(path, stream.codec_context.width, stream.codec_context.height)
            lasts_s = (video.duration or 0) / av.time_base
            # A raw stream has no duration, and its average rate is made up.
            self.fps = float((lasts_s and stream.average_rate) or stream.guessed_rate or 25)
            self.streams = {"": stream.frames or round(lasts_s * self.fps) or None}
            # FFmpeg shortens the duration of a cut AVI, but not its count of frames.
            self._lasts_s = stream.frames / self.fps if video.format.name == "avi" else lasts_s

    def _open(self) -> Any:
        with suppress(av.FFmpegError):
            video = av.open(str(self.path.absolute()), **_ANY_METADATA)
            decoders = [stream.codec_context for stream in video.streams.video]
            # FFmpeg offers to play any text file as ANSI art.
            if decoders and decoders[0] and decoders[0].name != "ansi":
                return video
            video.close()
        raise InputError(
            f"{self.path} is not a video, or is cut off before its index. "
            "Give a complete MP4, MOV, AVI or MKV file, a ROS bag, or a folder of images."
        )

    def pending(
        self, cameras: Mapping[str, str], span: Span, enough_rows: float
    ) -> Iterator[Pending]:
        count, time_s = 0, 0.0
        with self._open() as video:
            stream = video.streams.video[0]
            set_up(stream.codec_context)
            aspect, start = float(stream.sample_aspect_ratio or 1), stream.start_time or 0
            converter = Converter(cameras[""], enough_rows, aspect)
            if span.start_s > _SEEK_S and self.frame_count:
                sought_s = min(span.start_s, self.frame_count / self.fps) - _SEEK_S / 2
                with suppress(av.FFmpegError):
                    video.seek(start + int(sought_s / stream.time_base), stream=stream)
            packets = _Packets(video)
            for picture in packets.pictures():
                stamp = picture.pts
                if video.format.name == "avi":  # It stamps frames in the order of their decoding.
                    stamp = picture.dts and picture.dts - stream.codec_context.reorder_depth
                stamp_s = float((stamp - start) * stream.time_base) if stamp else 0.0
                # Raw streams, and the last frames of some AVI files, have no timestamp.
                time_s = stamp_s if stamp_s > 0 or count == 0 else time_s + 1 / self.fps
                count += 1
                if time_s > span.end_s + 1e-6:
                    return
                if span.holds(time_s):
                    yield ready(converter.frame(picture, time_s))
        # Sound may outlast the pictures, so it is the packets of all streams that must fall short.
        is_cut = packets.reached_s < 0.98 * self._lasts_s - 3 / self.fps
        if count == 0 or is_cut or packets.damaged:
            total = f" of its {self.frame_count}" if self.frame_count else ""
            told = f"{self.path} is cut off or damaged: {count}{total} frames"
            yield ready(InputError(f"{told}, over {time_s:.1f} s, could be read."))


class _Packets:
    """Decodes a file's first video stream, and notes how the reading went."""

    def __init__(self, video: Any) -> None:
        self._video, self._stream = video, video.streams.video[0]
        self.reached_s, self.damaged = 0.0, False

    def pictures(self) -> Iterator[av.VideoFrame]:
        begun = False  # A stream may begin before its first key frame.
        for packet in chain(self._own(), [None]):
            for picture in decoded(self._stream.codec_context, packet):
                self.damaged |= begun and picture is None
                if picture:
                    begun = True
                    yield picture

    def _own(self) -> Iterator[Any]:
        with suppress(av.FFmpegError):
            for packet in self._video.demux():
                if packet.size:
                    end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                    self.reached_s = max(self.reached_s, float(end * (packet.time_base or 0)))
                    if packet.stream_index == self._stream.index:
                        yield packet


def decoded(decoder: Any, packet: "av.Packet[Any] | None") -> list[av.VideoFrame | None]:
    """None stands for a damaged picture. No `packet` ends the stream."""
    try:
        return [None if picture.is_corrupt else picture for picture in decoder.decode(packet)]
    except av.FFmpegError:
        return [None]
