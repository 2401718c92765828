"""One bag, in one file or several, as a recording."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from helmsight.calibration.lens import Lens
from helmsight.core.errors import InputError
from helmsight.core.samples import Remembered, Sample, Start
from helmsight.sources.bags import mcap_file, messages, ros1, samples, sqlite_file
from helmsight.sources.bags.storage import Raw, Storage, Topic
from helmsight.sources.recording import Decoded, Pending, Recording, Span, ready

if TYPE_CHECKING:
    from helmsight.sources.bags.streams import PacketDecoder

log = logging.getLogger(__name__)

_STORAGES: dict[bytes, type[Storage]] = {
    ros1.MAGIC: ros1.Ros1Bag,
    mcap_file.MAGIC: mcap_file.McapFile,
    sqlite_file.MAGIC: sqlite_file.SqliteFile,
}


def open_bag(path: Path, files: Sequence[Path]) -> "Bag":
    """A file that a power loss left with no head is reported, and the others are read."""
    storages, lost = [], []
    for file in files:
        with file.open("rb") as stream:
            head = stream.read(16)
        kinds = [kind for magic, kind in _STORAGES.items() if head.startswith(magic)]
        storages += [kind(file) for kind in kinds]
        lost += [] if kinds else [file]
    if not storages:
        raise InputError(f"{path} is not a ROS bag, or is cut off before its first message.")
    return Bag(path, storages, lost)


class Bag(Recording):
    def __init__(self, path: Path, storages: Sequence[Storage], lost: Sequence[Path] = ()) -> None:
        self.path, self._storages, self._lost = path, storages, lost
        self.files = [storage.path for storage in storages]
        self.notes = storages[0].notes.get("helmsight", {})
        self._topics: dict[str, Topic] = {}
        self._counts: Counter[str] = Counter()
        for topic in (topic for storage in storages for topic in storage.topics.values()):
            self._topics[topic.name] = topic
            self._counts[topic.name] += topic.count
        self.streams = {
            name: self._counts[name]
            for name, topic in self._topics.items()
            if messages.is_picture(topic) and self._counts[name]
        }

    def require_pictures(self) -> None:
        if not self.streams:
            listing = ", ".join(
                f"{name!r} ({topic.type!r}, {self._counts[name]} messages)"
                for name, topic in self._topics.items()
            )
            damage = "".join(f" {s.path.name} {s.damage}." for s in self._storages if s.damage)
            raise InputError(f"{self.path} has no images. It holds {listing or 'nothing'}.{damage}")

    def parts(self) -> list[Recording]:
        runs = groupby(self._storages, lambda storage: storage.notes.get("helmsight"))
        parts = [Bag(self.path, list(storages)) for _, storages in runs]
        full = [part for part in parts if part.streams]
        full[-1]._lost = self._lost
        return list(full)

    def _messages(self, wanted: set[str]) -> Iterator[Raw]:
        for storage in self._storages:
            yield from storage.messages(wanted)

    def _first(self, topic: str, count: int) -> list[Raw]:
        with closing(self._messages({topic})) as found:  # type: ignore[type-var]
            return list(islice(found, count))

    @cached_property
    def fps(self) -> float:  # type: ignore[override]
        steps = np.diff([raw.log_ns for raw in self._first(next(iter(self.streams)), 12)])
        return float(1e9 / np.median(steps[steps > 0])) if (steps > 0).any() else 25.0

    def _of_type(self, kind: str) -> list[str]:
        return [n for n, topic in self._topics.items() if topic.type == kind and self._counts[n]]

    def lens(self, stream: str) -> Lens | None:
        """From the CameraInfo in the stream's namespace; or the only one, of the only stream."""
        known = self._of_type(messages.CAMERA_INFO)
        path = f"/{stream.strip('/')}"
        spaces = {f"/{name.strip('/')}".rpartition("/")[0]: name for name in known}
        own = [spaces[space] for space in sorted(spaces) if path.startswith(f"{space}/")]
        only = known if len(known) == len(self.streams) == 1 else []
        for name in own[-1:] or only:
            try:
                message = messages.deserialize(self._first(name, 1)[0])
                return messages.lens(message, f"the bag's {name!r}", rectified="_rect" in stream)
            except (IndexError, InputError, ValueError) as error:
                log.warning("%r is not used, because %s. Give --camera or --hfov.", name, error)
        return None

    def _sensor_topics(self) -> set[str]:
        if self.notes:
            return {samples.RECORDED_TOPIC}
        imus = sorted(self._of_type(messages.IMU), key=lambda name: ("raw" in name, name))
        return set(imus[:1])

    def pending(
        self, cameras: Mapping[str, str], span: Span, enough_rows: float
    ) -> Iterator[Pending | Sample]:
        reader, first_ns = _MessageReader(self, cameras, span, enough_rows), None
        for raw in self._messages({*cameras, *self._sensor_topics()}):
            if raw.topic.name in cameras:
                first_ns = raw.log_ns if first_ns is None else first_ns
                yield from reader.read(raw, _elapsed_s(raw, first_ns))
            elif span.holds(elapsed_s := _elapsed_s(raw, first_ns)):
                with suppress(InputError):
                    yield from filter(None, [reader.sample(raw)])
            elif self.notes and elapsed_s < span.start_s:
                with suppress(InputError):
                    # A replay that starts late starts as the service would have there.
                    if isinstance(sample := reader.sample(raw), Start | Remembered):
                        yield sample
            if reader.is_past_end:
                break
        yield from reader.finish()
        damaged = [
            f"{storage.path} {storage.damage}" for storage in self._storages if storage.damage
        ]
        for what in damaged + [f"{file} is empty or damaged" for file in self._lost]:
            yield ready(InputError(f"{what}. {reader.extent()} could be read from {self.path}."))


def _elapsed_s(raw: Raw, first_ns: int | None) -> float:
    """A vessel's clock may be set back. What is logged before the first frame counts as at it."""
    return 0 if first_ns is None else max(raw.log_ns - first_ns, 0) * 1e-9


class _MessageReader:
    """Messages to frames and samples. Times are the headers' or the log's, and never both."""

    def __init__(
        self, bag: Bag, cameras: Mapping[str, str], span: Span, enough_rows: float
    ) -> None:
        self._path, self._enough_rows, self._is_black_box = bag.path, enough_rows, bool(bag.notes)
        self._cameras, self._span = cameras, span
        self._pictures = messages.Pictures(enough_rows)
        self._decoders: dict[str, PacketDecoder] = {}
        self._stamped: bool | None = False if self._is_black_box else None
        self._count, self._elapsed_s = 0, 0.0

    @property
    def is_past_end(self) -> bool:
        """Packets of a stream are a little out of order."""
        return self._elapsed_s > self._span.end_s + 2

    def extent(self) -> str:
        return f"{self._count} frames, over {self._elapsed_s:.1f} s,"

    def time_s(self, raw: Raw, message: Any) -> float:
        stamp_s = messages.stamp_s(message)
        return (
            stamp_s if (stamp_s if self._stamped is None else self._stamped) else raw.log_ns * 1e-9
        )

    def sample(self, raw: Raw) -> Sample | None:
        message = messages.deserialize(raw)
        if raw.topic.type == messages.IMU:
            return samples.imu_sample(message, raw.topic.name, self.time_s(raw, message))
        return samples.recorded_sample(message.data)

    def read(self, raw: Raw, elapsed_s: float) -> Iterator[Pending]:
        self._count, self._elapsed_s = self._count + 1, elapsed_s
        topic = raw.topic
        try:
            message = messages.deserialize(raw)
        except InputError as error:
            yield ready(self._unusable(topic, error))
            return
        self._stamped = messages.stamp_s(message) > 0 if self._stamped is None else self._stamped
        time_s = self.time_s(raw, message)
        if codec := messages.video_codec(topic, message):
            if topic.name not in self._decoders:
                from helmsight.sources.bags.streams import PacketDecoder  # Slow to import.

                camera = self._cameras[topic.name]
                self._decoders[topic.name] = PacketDecoder(codec, camera, self._enough_rows)
            yield from self._decoded(topic.name, message.data.tobytes(), (time_s, elapsed_s))
        elif self._span.holds(elapsed_s):
            yield partial(self._frame, topic, message, time_s)

    def _frame(self, topic: Topic, message: Any, time_s: float) -> Decoded | InputError:
        try:
            aspect = float(topic.notes.get("pixel_aspect", 1))
            pixels = self._pictures.of(topic, message)
        except (InputError, ValueError) as error:
            return self._unusable(topic, error)
        # A black box thins and recompresses its frames, so the verdict made aboard stands.
        repeated = "repeated" in topic.notes if self._is_black_box else None
        return Decoded(self._cameras[topic.name], pixels, time_s, aspect, repeated)

    def _unusable(self, topic: Topic, error: Exception) -> InputError:
        cause = str(error).rstrip(".")
        return InputError(f"{self._path}: a message of {topic.name!r} is left out: {cause}.")

    def _decoded(
        self, name: str, data: bytes | None, times: tuple[float, float]
    ) -> Iterator[Pending]:
        for frame, elapsed_s in self._decoders[name].decode(data, times):
            if self._span.holds(elapsed_s):
                yield ready(frame)

    def finish(self) -> Iterator[Pending]:
        for name, decoder in self._decoders.items():
            yield from self._decoded(name, None, (0, 0))
            told = f"{self._path}: {decoder.pictures} of the {decoder.packets} packets of {name!r}"
            if not decoder.pictures:
                yield ready(InputError(f"{told} gave a picture. The stream has no key frame."))
            elif decoder.pictures < decoder.packets:
                log.warning("%s gave a picture. The others lack their key frame.", told)
