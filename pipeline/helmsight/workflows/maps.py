"""`helmsight edges` and `helmsight scene`: one map for each photo, named for it."""

from collections.abc import Sequence
from pathlib import Path

from helmsight.core.arrays import Image
from helmsight.core.errors import ConfigError
from helmsight.core.paths import refuse_overwriting
from helmsight.core.records.base import MapRecord, Record
from helmsight.outputs.pictures import write_picture
from helmsight.workflows.photos import PhotoBatch


class MapBatch(PhotoBatch):
    """Maps go to `out`/<stem>.png."""

    def __init__(
        self, inputs: Sequence[Path], out: Path, draw: Path | None, task: str, *, mirror: bool
    ) -> None:
        super().__init__(inputs, draw, task, mirror=mirror)
        self._maps = {path: out / f"{path.stem}.png" for path in self._paths}
        owners: dict[Path, Path] = {}
        for path, target in self._maps.items():
            if owners.setdefault(target, path) != path:
                raise ConfigError(
                    f"{owners[target]} and {path} would both be {target}. Rename one."
                )
        refuse_overwriting(self._maps.values(), self._paths)

    def _keep(self, path: Path, image: Image, records: Sequence[Record]) -> None:
        for record in records:
            if isinstance(record, MapRecord) and record.map is not None:
                write_picture(self._maps[path], record.map)
        super()._keep(path, image, records)
