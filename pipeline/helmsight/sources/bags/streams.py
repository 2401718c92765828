"""H.264 and H.265 packets to pictures."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av

from helmsight.core.arrays import Image
from helmsight.sources.images import MAX_PIXELS

_MOST_WAITING = 64


class PacketDecoder:
    """One topic's stream. Packets before its first key frame give nothing."""

    def __init__(self, codec: str) -> None:
        self._context: Any = av.CodecContext.create(codec, "r")
        self._context.options = {"max_pixels": str(MAX_PIXELS)}
        self._context.thread_type = "AUTO"
        self._times: dict[int, tuple[float, float]] = {}
        self.packets = self.pictures = 0

    def decode(self, data: bytes | None, times: tuple[float, float]) -> Iterator[tuple[Any, Image]]:
        """The pictures that are ready, each with its packet's `times`. None ends the stream."""
        packet = None if data is None else av.Packet(data)
        if packet is not None:
            packet.pts = self.packets = self.packets + 1
            self._times[self.packets] = times
            self._times.pop(self.packets - _MOST_WAITING, None)
        # A damaged packet costs the pictures up to the next key frame, which the counts show.
        with suppress(av.FFmpegError):
            for frame in self._context.decode(packet):
                if frame.pts in self._times and not frame.is_corrupt:
                    self.pictures += 1
                    yield self._times.pop(frame.pts), frame.to_ndarray(format="bgr24")
