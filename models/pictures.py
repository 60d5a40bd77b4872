"""Read photos as people save them: any rotation, HEIC, 16 bits, 50 megapixels."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from facelatch.models.arrays import Pixels
from facelatch.models.errors import InputError

SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg"}
    | {".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
# A closed list, because Pillow hands some other formats to outside programs.
FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "AVIF", "BMP", "PPM", "TIFF", "GIF")
MAX_MEGAPIXELS = 210  # the largest phone sensors have 200
# A JPEG decodes several times faster at a half, quarter or eighth of its size.
# With this much left, any face that the detector finds still fills a crop well.
ENOUGH_SIDE_PX = 1500

Image.preinit()  # JPEG and PNG, or the first photo would load every plugin
pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6


def read_photo(source: Path | BinaryIO) -> tuple[Pixels, float]:
    """The upright BGR picture, and how many of the file's pixels one of its pixels spans."""
    name = source if isinstance(source, Path) else "The photo"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # odd EXIF entries are harmless
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(source, formats=FORMATS) as image:
                stored_side = max(image.size)
                image.draft("RGB", (ENOUGH_SIDE_PX, ENOUGH_SIDE_PX))
                ImageOps.exif_transpose(image, in_place=True)
                return _to_bgr(image), stored_side / max(image.size)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(f"{name} has over {MAX_MEGAPIXELS} megapixels. Scale it down.") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not a picture. Give a JPEG, PNG, HEIC or WebP.") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{name} is damaged ({cause}). Copy or save it again.") from error


def _to_bgr(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def to_grey(picture: Pixels) -> Pixels:
    """Grey from a grey, BGR or BGRA array."""
    channels = picture.shape[2:]
    if (
        picture.dtype != np.uint8
        or picture.ndim < 2
        or channels not in {(), (1,), (3,), (4,)}
        or not picture.size
    ):
        raise InputError(
            f"Got an array of {picture.dtype} with shape {picture.shape}. "
            "Give a picture as uint8 with shape (height, width, 3), in BGR order."
        )
    if channels in {(), (1,)}:
        return picture.reshape(picture.shape[:2])
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def pictures_under(folder: Path) -> Iterator[Path]:
    """Every picture in a folder and below it, in a stable order, without hidden files."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__MACOSX":
            continue
        if path.suffix.lower() in SUFFIXES:
            yield path
        elif path.is_dir():
            yield from pictures_under(path)
