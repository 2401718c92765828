"""What every kind of recording offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from helmsight.calibration.lens import Lens
from helmsight.core.errors import ConfigError, InputError
from helmsight.core.frames import Frame
from helmsight.core.settings import suggest
from helmsight.sources.ahead import read_ahead

Pending = Callable[[], Frame | InputError]
"""A frame that may be decoded on any thread, or why there is none."""

ImuSink = Callable[[float, float, float], None]
"""Takes a time, a roll and a pitch."""


@dataclass(frozen=True)
class Span:
    """In seconds from a recording's first frame."""

    start_s: float = 0.0
    end_s: float = math.inf

    def holds(self, elapsed_s: float) -> bool:
        return self.start_s - 1e-6 <= elapsed_s <= self.end_s + 1e-6


def ready(frame: Frame | InputError) -> Pending:
    return lambda: frame


class Recording(ABC):
    path: Path
    files: list[Path]
    fps: float
    streams: dict[str, int | None]
    """The image topics with their counts of frames. A video's one stream is named ""."""
    notes: Mapping[str, str] = {}
    """What Helmsight's own recorder has put in it."""
    enough_rows: float = math.inf
    """Set this to get frames as `Planes` of at least this many rows, where that is quicker."""

    @abstractmethod
    def pending(
        self, cameras: Mapping[str, str], span: Span, imu: ImuSink | None = None
    ) -> Iterator[Pending]:
        """The frames of the streams that `cameras` gives names to, and any losses, in turn."""

    def lens(self, stream: str) -> Lens | None:
        return None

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

    def frames(self, camera: str, topic: str | None = None) -> Iterator[Frame | InputError]:
        return read_ahead(self.pending({self.choose(topic): camera}, Span()))

    def whole_frames(self) -> Iterator[Frame]:
        """Of the only stream. Raises at the first that cannot be read."""
        for frame in self.frames(str(self.path)):
            if isinstance(frame, InputError):
                raise frame
            yield frame

    @property
    def frame_count(self) -> int | None:
        return max(filter(None, self.streams.values()), default=None)
