"""Measuring many photos, where one bad file does not stop the rest."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmsight.core.arrays import Image
from helmsight.core.errors import InputError, OutputError
from helmsight.core.paths import refuse_overwriting
from helmsight.core.records.base import Record
from helmsight.outputs.overlay import annotated
from helmsight.outputs.pictures import write_picture
from helmsight.outputs.text import print_records
from helmsight.sources.ahead import read_ahead
from helmsight.sources.images import list_images, try_image

log = logging.getLogger(__name__)


class PhotoBatch:
    """Files and folders of images. Annotated copies go to `draw`/<stem>.<task>.jpg."""

    def __init__(
        self, inputs: Sequence[Path], draw: Path | None, task: str, *, mirror: bool = False
    ) -> None:
        self._failed = False
        self._paths: list[Path] = []
        for path in inputs:
            try:
                self._paths += list_images(path) if os.path.isdir(path) else [path]
            except InputError as error:
                self._fail(str(error))
        self._copies: dict[Path, Path] = {}
        if draw is not None:
            stems: Counter[str] = Counter()
            for path in self._paths:
                stems[path.stem] += 1
                count = "" if stems[path.stem] == 1 else f"-{stems[path.stem]}"
                self._copies[path] = draw / f"{path.stem}.{task}{count}.jpg"
            refuse_overwriting(self._copies.values(), self._paths)
        readers = (partial(try_image, path, mirror=mirror) for path in self._paths)
        self._images = read_ahead(readers, ahead=2)

    def process(self, measure: Callable[[Image], Sequence[Record]], *, as_json: bool) -> int:
        """Print each photo's records. Returns the exit code."""
        told: set[str] = set()
        for path, image in zip(self._paths, self._images, strict=True):
            try:
                if isinstance(image, InputError):
                    raise image
                records = [replace(record, source=str(path)) for record in measure(image)]
                print_records(records, as_json=as_json)
                self._keep(path, image, records)
            except (InputError, OutputError) as error:
                self._fail(str(error) if str(path) in str(error) else f"{path}: {error}")
                continue
            for record in records:
                # A record with values has only the wire to remark on, and a photo has no wire.
                about_wire = any(x.value is not None for x in record.measurements())
                if record.message and not about_wire and record.message not in told:
                    told.add(record.message)
                    log.warning("%s: %s", path, record.message)
        return int(self._failed)

    def _keep(self, path: Path, image: Image, records: Sequence[Record]) -> None:
        if path in self._copies:
            write_picture(self._copies[path], annotated(image, records))

    def _fail(self, message: str) -> None:
        log.error("%s", message)
        self._failed = True
