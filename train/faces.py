"""A folder of faces, as aligned crops with identities."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from facelatch.models.align import CROP_SIZE, aligned_crop
from facelatch.models.arrays import Flags, Floats, Ints, Pixels
from facelatch.models.errors import InputError
from facelatch.models.pictures import pictures_under, read_photo, to_grey
from facelatch.models.reader import FaceReader
from facelatch.train.cache import cached_rows, file_stamp, fingerprint
from facelatch.train.progress import console

NOBODY = -1
CROP_SHAPE = (CROP_SIZE, CROP_SIZE, 3)


def list_pictures(folder: Path) -> list[Path]:
    paths = list(pictures_under(folder)) if folder.is_dir() else []
    if not paths:
        raise InputError(f"{folder} holds no pictures. Give a folder with a folder per person.")
    return paths


class FaceFolder:
    """Each subfolder is a person; pictures at the top or under `unlabelled` are nobody's.

    A 112×112 picture is taken as already aligned. In any other, the shipped detector
    finds and aligns the main face.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.paths = list_pictures(root)
        self.key = fingerprint(map(file_stamp, self.paths))
        self.names = [path.relative_to(root).as_posix() for path in self.paths]
        folders = [name.rpartition("/")[0] for name in self.names]
        self.people = sorted({f for f in set(folders) if f and "unlabelled" not in f.split("/")})
        numbers = {person: number for number, person in enumerate(self.people)}
        self.person: Ints = np.array([numbers.get(folder, NOBODY) for folder in folders])

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def grey_crops(self) -> Pixels:
        return self._arrays["crops"]

    @cached_property
    def usable(self) -> Flags:
        usable = np.array(self._arrays["usable"])
        if not usable.any():
            raise InputError(f"No picture in {self.root} shows a face. Give photos of faces.")
        if left_out := [self.names[row] for row in np.flatnonzero(~usable)]:
            console.print(f"Left out {len(left_out)} unreadable or faceless: {', '.join(left_out)}")
        return usable

    def colour_crops(self, rows: Sequence[int]) -> Pixels:
        """Black where the picture is not usable."""
        return np.stack([self._crop(self.paths[row]) for row in rows])

    def held_back(self, share: float, family_pattern: str = "") -> Flags:
        """The faces of about `share` of the people. Names that match alike stay together."""

        def draw(person: str) -> int:
            name = person.rpartition("/")[2]
            family = re.search(family_pattern, name) if family_pattern else None
            return zlib.crc32((family[0] if family else name).encode(errors="surrogateescape"))

        draws = np.array([draw(person) for person in self.people])
        count = min(max(2, round(share * len(draws))), len(draws) // 2)
        limit = np.sort(draws)[count] if count else -1
        return np.isin(self.person, np.flatnonzero(draws < limit))

    @cached_property
    def _arrays(self) -> dict[str, Floats]:
        def compute(rows: range) -> dict[str, Floats]:
            crops = np.stack([to_grey(crop) for crop in self.colour_crops(rows)])
            return {"crops": crops, "usable": crops.max((1, 2)) > 0}

        return cached_rows(f"faces-{self.key}", len(self), compute, f"Reading {self.root.name}")

    @cached_property
    def _reader(self) -> FaceReader:
        return FaceReader()

    def _crop(self, path: Path) -> Pixels:
        try:
            picture, _ = read_photo(path)
        except InputError:
            return np.zeros(CROP_SHAPE, np.uint8)
        if picture.shape == CROP_SHAPE:
            return picture
        found = self._reader.main_face(to_grey(picture))
        return aligned_crop(picture, found.landmarks) if found else np.zeros(CROP_SHAPE, np.uint8)


def photos_by_person(rows: Ints, person: Ints) -> list[Ints]:
    """The rows of each person who has two or more."""
    rows = rows[person[rows] != NOBODY]
    rows = rows[np.argsort(person[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(person[rows])) + 1)
    return [group for group in groups if len(group) > 1]
