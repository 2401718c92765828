"""Bundles: a ZIP file of models, their references, and a manifest of both (see docs/formats.md)."""

import hashlib
import json
import os
import re
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel, ValidationError

from helmsight.core.errors import InputError
from helmsight.core.paths import replacing
from helmsight.engines.catalogue import MANIFEST, MODELS, shipped_sums
from helmsight.engines.contract import ContractError

FORMAT = 1
MAX_BYTES = 500_000_000
_MOST_MEMBERS, _MOST_MANIFEST_BYTES = 200, 1_000_000
_MEMBER = re.compile(r"[a-z0-9][a-z0-9-]{0,63}\.(onnx|npz|jpg)")


class ModelNote(BaseModel):
    precision: Literal["float", "int8"] = "float"
    ms: float
    """For one run, on one CPU thread of the machine that packed it."""
    contract: int | None = None
    """The version of the contract that it was checked against. None stands for the first."""


class Manifest(BaseModel):
    format: int = FORMAT
    label: str = ""
    packed: str
    models: dict[str, ModelNote]
    results: dict[str, float | None]
    """What the pipeline reads in the reference pictures."""
    files: dict[str, str] = {}
    """Each other member's SHA-256."""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_none=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Unpacked:
    """A bundle in a folder, with every file found to have its sum."""

    folder: Path
    manifest: Manifest

    def path(self, model: str) -> Path | None:
        """None for a model that was added to Helmsight after the bundle was packed."""
        return self.folder / f"{model}.onnx" if model in self.manifest.models else None

    def is_superseded(self, model: str) -> bool:
        """Whether its file is, byte for byte, one that only an earlier release shipped."""
        return self.manifest.files.get(f"{model}.onnx") in shipped_sums(model)[:-1]

    def version(self, model: str) -> int:
        return self.manifest.models[model].contract or 1

    def check_version(self, model: str) -> None:
        if self.version(model) != MODELS[model].version:
            raise ContractError(
                f"The installed model {model} was made for version {self.version(model)} of its "
                f"contract, and this Helmsight has version {MODELS[model].version}. Retrain it."
            )


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_bundle(folder: Path, manifest: Manifest, path: Path) -> Manifest:
    """Of every file in the folder."""
    files = sorted(folder.iterdir())
    manifest = manifest.model_copy(update={"files": {file.name: sha256(file) for file in files}})
    with replacing(path) as out, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        for file in files:
            bundle.writestr(file.name, file.read_bytes())
    return manifest


def _manifest(text: bytes, origin: object) -> Manifest:
    try:
        table = json.loads(text)
        if table["format"] != FORMAT:
            raise InputError(
                f"{origin} has format {table['format']!r}, and this Helmsight reads format "
                f"{FORMAT}. Upgrade Helmsight first."
            )
        manifest = Manifest.model_validate(table)
    except (KeyError, TypeError, ValueError, ValidationError) as error:
        raise InputError(f"{origin} has a damaged manifest. Pack or copy it again.") from error
    for name in manifest.files:
        if not _MEMBER.fullmatch(name):
            raise InputError(f"{origin} names the member {name!r}, which is no plain file name.")
    return manifest


def unpack_bundle(file: IO[bytes], origin: object, folder: Path) -> Unpacked:
    """Into an empty folder, checked and on the disk. OSError is the folder's, not the bundle's."""
    try:
        with zipfile.ZipFile(file) as bundle:
            members = bundle.infolist()
            if len(members) > _MOST_MEMBERS or sum(x.file_size for x in members) > MAX_BYTES:
                raise InputError(f"{origin} is over the limit of {MAX_BYTES // 10**6} MB unpacked.")
            with bundle.open(MANIFEST) as text:
                names = [MANIFEST, *_manifest(text.read(_MOST_MANIFEST_BYTES), origin).files]
            if sorted(names) != sorted(bundle.namelist()):
                odd = sorted(set(names) ^ set(bundle.namelist())) or "a repeated member"
                raise InputError(f"{origin} and its manifest differ on {odd}. Pack it again.")
            for name in names:
                with bundle.open(name) as source, (folder / name).open("xb") as target:
                    shutil.copyfileobj(source, target)
                    target.flush()
                    os.fsync(target)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise InputError(f"{origin} is cut off, damaged or no bundle. Copy it again.") from error
    return checked_folder(folder, origin)


def read_manifest(folder: Path, origin: object) -> Manifest:
    try:
        return _manifest((folder / MANIFEST).read_bytes(), origin)
    except OSError as error:
        raise InputError(f"Cannot read the manifest of {origin}: {error.strerror}.") from error


def checked_folder(folder: Path, origin: object) -> Unpacked:
    manifest = read_manifest(folder, origin)
    needed = {f"{model}.{kind}" for model in manifest.models for kind in ("onnx", "npz")}
    for name in sorted(needed | set(manifest.files) | {p.name for p in folder.glob("*.onnx")}):
        if not (folder / name).is_file() or sha256(folder / name) != manifest.files.get(name):
            raise InputError(f"In {origin}, {name} is missing or altered. Copy the bundle again.")
    return Unpacked(folder, manifest)
