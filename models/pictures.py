"""Read photos as people save them: any rotation, HEIC, 16 bits, 50 megapixels."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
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
# For what no camera writes. A few kilobytes of it can unpack to more than a board's memory.
MAX_OTHER_MEGAPIXELS = 65
# A JPEG decodes several times faster at a half, quarter or eighth of its size.
# With this much left, any face that the detector finds still fills a crop well.
ENOUGH_SIDE_PX = 1500

Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6


def read_photo(source: Path | BinaryIO) -> tuple[Pixels, float]:
    """The upright BGR picture, and how many of the file's pixels one of its pixels spans."""
    _load_decoders()
    name = source if isinstance(source, Path) else "The photo"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # odd EXIF entries are harmless
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(source, formats=FORMATS) as image:
                _refuse_bomb(image, name)
                stored_side = max(image.size)
                image.draft("RGB", (ENOUGH_SIDE_PX, ENOUGH_SIDE_PX))
                ImageOps.exif_transpose(image, in_place=True)
                return _to_bgr(image), stored_side / max(image.size)
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(f"{name} has over {MAX_MEGAPIXELS} megapixels. Scale it down.") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not a picture. Give a JPEG, PNG, HEIC or WebP.") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{name} is damaged ({cause}). Copy or save it again.") from error


@functools.cache
def _load_decoders() -> None:
    """Not on import, since a running door may never be given a photo."""
    import pi_heif

    Image.preinit()  # JPEG and PNG, or the first photo would load every plugin
    pi_heif.register_heif_opener()


def _refuse_bomb(image: Image.Image, name: object) -> None:
    from_camera = image.format in ("JPEG", "MPO", "HEIF") and not image.info.get("progressive")
    if not from_camera and image.width * image.height > MAX_OTHER_MEGAPIXELS * 10**6:
        raise InputError(f"{name} has over {MAX_OTHER_MEGAPIXELS} megapixels. Scale it down.")


def _to_bgr(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def as_picture(array: Pixels) -> Pixels:
    """A caller's grey, BGR or BGRA array, checked and laid out as OpenCV reads it."""
    channels = array.shape[2:]
    if (
        array.dtype != np.uint8
        or array.ndim < 2
        or channels not in {(), (1,), (3,), (4,)}
        or not array.size
    ):
        raise InputError(
            f"Got an array of {array.dtype} with shape {array.shape}. "
            "Give a picture as uint8 with shape (height, width, 3), in BGR order."
        )
    return np.ascontiguousarray(array[..., 0] if channels == (1,) else array)


def to_grey(picture: Pixels) -> Pixels:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def pictures_under(folder: Path) -> Iterator[Path]:
    """Every picture in a folder and below it, in a stable order, without hidden files."""
    for name in sorted(path.name for path in folder.iterdir()):
        if name.startswith(".") or name == "__MACOSX":
            continue
        path = folder / name
        if path.suffix.lower() in SUFFIXES:
            yield path
        elif path.is_dir():
            yield from pictures_under(path)
