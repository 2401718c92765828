"""A `GaugeMemory` as JSON, for its file and for the black box (see docs/formats.md)."""

import base64
import json
import zlib
from typing import Any

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.errors import InputError
from helmsight.core.frames import as_jpeg
from helmsight.perception.panel.face_tracker import FaceTemplate
from helmsight.perception.panel.memory import GaugeMemory, Given, Markings
from helmsight.perception.panel.view import PanelView

FORMAT = 1
_QUALITY = 90


class NewerMemoryError(InputError):
    """A later release wrote it."""


def memory_text(memory: GaugeMemory) -> str:
    view, face = memory.view, memory.face
    table = {
        "given": memory.given._asdict() | {"markings": memory.given.markings._asdict()},
        "size": memory.size,
        "box": memory.box,
        "is_fixed": memory.is_fixed,
        "markings": memory.markings._asdict(),
        "view": {
            "picture": _picture_text(view.picture),
            "zoom": view.zoom,
            "boxes": view.boxes,
            "regions": view.regions,
        },
        "face": face
        and {
            "crop": _picture_text(face.crop),
            "to_image": face.to_image,
            "outline": face.outline,
            "changing": face.changing,
        },
    }
    return _json({"format": FORMAT, "crc32": _sum(table), "memory": table})


def read_memory(text: str) -> GaugeMemory:
    """Raises InputError, whose words follow the name of whatever held the text."""
    try:
        whole = json.loads(text)
        if whole["format"] > FORMAT:
            raise NewerMemoryError(
                f"has format {whole['format']}, and this Helmsight reads format {FORMAT}"
            )
        if whole["crc32"] != _sum(whole["memory"]):
            raise ValueError
        return _memory(whole["memory"])
    except (KeyError, RecursionError, TypeError, ValueError, cv2.error) as error:
        raise InputError("is damaged") from error


def _memory(table: dict[str, Any]) -> GaugeMemory:
    box, view, face = tuple(table["box"]), table["view"], table["face"]
    given = table["given"]
    given |= {key: tuple(given[key]) for key in ("box", "image_size") if given[key]}
    given["markings"], markings = Markings(**given["markings"]), Markings(**table["markings"])
    boxes, regions = (list(map(tuple, view[key])) for key in ("boxes", "regions"))
    if face:
        face = FaceTemplate(
            _picture(face["crop"], cv2.IMREAD_COLOR),
            np.array(face["to_image"], float),
            box,
            face["outline"] and np.array(face["outline"]),
            list(map(np.array, face["changing"])),
        )
    picture = _picture(view["picture"], cv2.IMREAD_GRAYSCALE)
    view = PanelView(picture, view["zoom"], boxes, regions)
    return GaugeMemory(
        Given(**given), tuple(table["size"]), view, table["is_fixed"], box, face, markings
    )


def _json(table: dict[str, Any]) -> str:
    return json.dumps(table, default=lambda numbers: numbers.tolist())


def _sum(table: dict[str, Any]) -> int:
    return zlib.crc32(_json(table).encode())


def _picture_text(picture: Array) -> str:
    return base64.b64encode(as_jpeg(picture, _QUALITY).tobytes()).decode()


def _picture(text: str, flags: int) -> Array:
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), flags)
    if picture is None:
        raise ValueError
    return picture
