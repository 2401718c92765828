"""`helmsight calibrate camera` and `calibrate target`."""

import logging
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from PIL import Image as Pillow
from PIL import ImageDraw
from tqdm import tqdm

from helmsight.calibration.lens_file import save_lens
from helmsight.calibration.lens_fit import fit_lens
from helmsight.calibration.targets import SQUARE_MM, SQUARES, Sighting, find_target, target_picture
from helmsight.core.arrays import Image
from helmsight.core.errors import InputError
from helmsight.core.frames import unmirrored
from helmsight.core.paths import refuse_existing, refuse_overwriting
from helmsight.sources.images import is_image_name, list_images, read_image
from helmsight.sources.recordings import open_recording

log = logging.getLogger(__name__)

_VIDEO_FRAMES = 120
_PAGE_MM, _DOTS_PER_MM = (297, 210), 10


def calibrate_camera(
    inputs: Sequence[Path],
    out: Path,
    board: tuple[int, int] | None,
    *,
    fisheye: bool,
    mirror: bool,
    force: bool,
) -> str:
    refuse_overwriting([out], inputs)
    refuse_existing(out, force=force)
    sightings: list[Sighting] = []
    size = None
    for path, image in tqdm(_pictures(inputs), unit="picture", disable=None):
        size = size or (image.shape[1], len(image))
        if image.shape[1::-1] != size:
            raise InputError(
                f"{path} is {image.shape[1]}x{len(image)}, and the pictures before it "
                f"{size[0]}x{size[1]}. Give pictures of one camera, all one way up."
            )
        sightings += filter(None, [find_target(unmirrored(image) if mirror else image, board)])
    fit = fit_lens(sightings, size or (1, 1), fisheye=fisheye)
    save_lens(fit.lens, out)
    return (
        f"Wrote {out}: focal length {fit.lens.focal[0]:.1f} px, "
        f"error {fit.error_px:.2f} px over {fit.views} views."
    )


def _pictures(inputs: Sequence[Path]) -> Iterator[tuple[Path, Image]]:
    for given in inputs:
        if os.path.isdir(given) or is_image_name(given):
            for path in list_images(given) if os.path.isdir(given) else [given]:
                yield path, read_image(path)
            continue
        video = open_recording(given)
        step = (video.frame_count or 0) // _VIDEO_FRAMES + 1
        for frame in islice(video.frames("camera"), 0, None, step):
            if isinstance(frame, InputError):
                log.warning("%s", frame)
            else:
                yield given, frame.image


def write_target(out: Path, *, force: bool) -> None:
    """An A4 page, which also fits US Letter."""
    refuse_existing(out, force=force)
    width, height = (side * _DOTS_PER_MM for side in _PAGE_MM)
    page = Pillow.new("L", (width, height), 255)
    board = Pillow.fromarray(target_picture(SQUARE_MM * _DOTS_PER_MM))
    page.paste(board, ((width - board.width) // 2, (height - board.height) // 2))
    caption = (
        f"Helmsight ChArUco {SQUARES[0]}x{SQUARES[1]}, DICT_4X4_50. Any size will do. Keep it flat."
    )
    ImageDraw.Draw(page).text((width // 2, height - 80), caption, 0, anchor="mm", font_size=34)
    dpi = 25.4 * _DOTS_PER_MM
    page.convert("1").save(out, "PDF", resolution=dpi, creationDate=None, modDate=None)
