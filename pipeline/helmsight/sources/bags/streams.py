"""H.264 and H.265 packets to frames."""

from collections.abc import Iterator

import av

from helmsight.sources.recording import Decoded
from helmsight.sources.video import Converter, decoded, set_up

_MOST_WAITING = 64


class PacketDecoder:
    """One topic's stream. Packets before its first key frame give nothing."""

    def __init__(self, codec: str, camera: str, enough_rows: float) -> None:
        self._context = av.CodecContext.create(codec, "r")
        set_up(self._context)
        self._converter = Converter(camera, enough_rows)
        self._times: dict[int, tuple[float, float]] = {}
        self.packets = self.pictures = 0

    def decode(
        self, data: bytes | None, times: tuple[float, float]
    ) -> Iterator[tuple[Decoded, float]]:
        """The frames that are ready, by their packets' stamps, and each one's elapsed time.

        `times` are those two for this packet. No `data` ends the stream.
        """
        packet = None if data is None else av.Packet(data)
        if packet is not None:
            packet.pts = self.packets = self.packets + 1
            self._times[self.packets] = times
            self._times.pop(self.packets - _MOST_WAITING, None)
        for picture in decoded(self._context, packet):
            if picture and picture.pts in self._times:
                self.pictures += 1
                time_s, elapsed_s = self._times.pop(picture.pts)
                yield self._converter.frame(picture, time_s), elapsed_s
