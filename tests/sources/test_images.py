import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from helmsight.core.errors import InputError
from helmsight.sources.images import list_images, read_image


@pytest.fixture(scope="module")
def picture(voyage):
    return voyage.view(5, 0)[::4, ::4].copy()


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("form", ["grey", "16-bit", "16-bit grey", "alpha"])
def test_other_pixel_formats_give_the_same_picture(picture, form, suffix, tmp_path):
    pixels = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if "grey" in form else picture
    expected = np.dstack([pixels] * 3) if "grey" in form else picture
    pixels = pixels * np.uint16(257) if "16" in form else pixels
    pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA) if form == "alpha" else pixels
    path = tmp_path / f"à b{suffix}"
    path.write_bytes(cv2.imencode(suffix, pixels)[1].tobytes())
    assert np.array_equal(read_image(path), expected)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied(picture, suffix, orientation, tmp_path):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(picture[..., ::-1]).save(path, exif=exif)
    with Image.open(path) as saved:
        upright = np.asarray(ImageOps.exif_transpose(saved))[..., ::-1]
    assert cv2.absdiff(read_image(path), upright).mean() < 0.5


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".webp", ".tif"])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.95])
def test_a_cut_off_file_is_never_half_decoded(picture, suffix, kept, tmp_path):
    whole = cv2.imencode(suffix, picture)[1].tobytes()
    (tmp_path / f"a{suffix}").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(InputError, match=r"cut off|not an image"):
        read_image(tmp_path / f"a{suffix}")


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_huge_image_is_refused_from_its_header(side, tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(InputError, match="limit of 64 megapixels"):
        read_image(tmp_path / "a.png")


def test_a_folder_is_listed_in_natural_order_without_its_litter(tmp_path):
    for name in ("f10.JPG", "f2.png", "._f2.png", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["f2.png", "f10.JPG"]
