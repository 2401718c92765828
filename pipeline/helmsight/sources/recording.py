"""What every kind of recording offers."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from helmsight.calibration.camera import Camera
from helmsight.calibration.lens import Lens
from helmsight.core.arrays import Array
from helmsight.core.depth import BitDepth
from helmsight.core.errors import ConfigError, InputError
from helmsight.core.frames import Frame, as_bgr, unmirrored
from helmsight.core.pictures import BgrPicture, Picture
from helmsight.core.samples import Sample
from helmsight.core.settings import suggest
from helmsight.sources.ahead import read_ahead

_MOST_SAMPLES = 256  # That wait for the next frame.


class Decoded(NamedTuple):
    """A frame in the making."""

    camera: str
    pixels: Picture | Array
    """An array is of 16 bits. How many are in use depends on the frames before it."""
    time_s: float
    pixel_aspect: float = 1.0
    repeated: bool | None = None


Pending = Callable[[], Decoded | InputError]
"""A frame that may be decoded on any thread, or why there is none."""

Event = Frame | Sample | InputError


@dataclass(frozen=True)
class Decoding:
    """How much of each picture is wanted."""

    enough_rows: float = math.inf
    """A decoder may leave this many rows to be sampled, in any form, where that is quicker."""
    whole: bool = True
    """Whether `image` will be asked for, and so is best made ahead on a decoder's thread."""
    mirrored: Collection[str] = ()
    """The cameras whose pictures were recorded with left and right swapped."""


@dataclass(frozen=True)
class Span:
    """In seconds from a recording's first frame."""

    start_s: float = 0.0
    end_s: float = math.inf

    def holds(self, elapsed_s: float) -> bool:
        return self.start_s - 1e-6 <= elapsed_s <= self.end_s + 1e-6


WHOLE_SPAN, WHOLE_PICTURES = Span(), Decoding()


def ready(frame: Decoded | InputError) -> Pending:
    return lambda: frame


def picture_of(pixels: Array) -> Picture | Array:
    """For `Decoded`."""
    return pixels if pixels.dtype.itemsize == 2 else BgrPicture(as_bgr(pixels))


class Recording(ABC):
    path: Path
    files: list[Path]
    fps: float
    streams: dict[str, int | None]
    """The image topics with their counts of frames. A video's one stream is named ""."""
    notes: Mapping[str, str] = {}
    """What Helmsight's own recorder has put in it."""

    @abstractmethod
    def pending(
        self, cameras: Mapping[str, str], span: Span, enough_rows: float
    ) -> Iterator[Pending | Sample]:
        """For `read`."""

    def read(
        self,
        cameras: Mapping[str, str],
        span: Span = WHOLE_SPAN,
        decoding: Decoding = WHOLE_PICTURES,
    ) -> Generator[Event, None, None]:
        """The frames of the streams that `cameras` names, with samples and losses, in turn."""
        pending = self.pending(cameras, span, decoding.enough_rows)
        depths: dict[str, BitDepth] = defaultdict(BitDepth)
        with closing(read_ahead(_batches(pending, decoding))) as batches:
            for batch in batches:
                for item in batch:
                    yield _frame(item, depths[item.camera]) if isinstance(item, Decoded) else item

    def lens(self, stream: str) -> Lens | None:
        return None

    def with_own_lens(self, camera: Camera, stream: str, *, mirror: bool = False) -> Camera:
        """Unless the camera is given one. It is of the pictures as recorded, so mirrored too."""
        if camera.calibration or camera.hfov_deg is not None:
            return camera
        lens = self.lens(stream)
        return replace(camera, calibration=lens.mirrored() if lens and mirror else lens)

    def parts(self) -> list["Recording"]:
        """Stretches that were recorded with the same settings."""
        return [self]

    def choose(self, topic: str | None) -> str:
        """The stream that was asked for, or the only one."""
        named = [stream for stream in self.streams if stream.strip("/") == (topic or "").strip("/")]
        if named or (topic is None and len(self.streams) == 1) or "" in self.streams:
            return (named or list(self.streams))[0]
        listing = ", ".join(f"{name!r} ({count} frames)" for name, count in self.streams.items())
        if topic is not None:
            hint = suggest(topic, [repr(name)[1:-1] for name in self.streams])
            raise ConfigError(f"{self.path} has no image topic {topic!r}, but {listing}. {hint}")
        raise ConfigError(f"{self.path} has several image topics. Give --topic, of: {listing}.")

    def frames(
        self, camera: str, topic: str | None = None, decoding: Decoding = WHOLE_PICTURES
    ) -> Iterator[Frame | InputError]:
        events = self.read({self.choose(topic): camera}, decoding=decoding)
        return (event for event in events if not isinstance(event, Sample))

    def whole_frames(self) -> Iterator[Frame]:
        """Of the only stream. Raises at the first that cannot be read."""
        for frame in self.frames(str(self.path)):
            if isinstance(frame, InputError):
                raise frame
            yield frame

    @property
    def frame_count(self) -> int | None:
        return max(filter(None, self.streams.values()), default=None)


_Batch = list[Sample | Decoded | InputError]


def _batches(
    pending: Iterator[Pending | Sample], decoding: Decoding
) -> Iterator[Callable[[], _Batch]]:
    """Samples go with the next frame, so that a quick sensor does not crowd out the read-ahead."""
    samples: _Batch = []
    for item in pending:
        if isinstance(item, Sample):
            samples.append(item)
        if not isinstance(item, Sample) or len(samples) == _MOST_SAMPLES:
            yield partial(_decode, samples, None if isinstance(item, Sample) else item, decoding)
            samples = []
    yield samples.copy


def _decode(samples: _Batch, pending: Pending | None, decoding: Decoding) -> _Batch:
    if pending is None:
        return samples
    decoded = pending()
    if isinstance(decoded, Decoded) and decoded.camera in decoding.mirrored:
        pixels = decoded.pixels.image if isinstance(decoded.pixels, Picture) else decoded.pixels
        decoded = decoded._replace(pixels=picture_of(unmirrored(pixels)))
    if decoding.whole and isinstance(decoded, Decoded) and isinstance(decoded.pixels, Picture):
        decoded.pixels.prepare()
    return [*samples, decoded]


def _frame(decoded: Decoded, depth: BitDepth) -> Frame:
    camera, pixels, time_s, pixel_aspect, repeated = decoded
    picture = pixels if isinstance(pixels, Picture) else BgrPicture(as_bgr(pixels, depth))
    return Frame(camera, picture, time_s, time_s, pixel_aspect, repeated=repeated)
