"""Listed pictures as grey crops: found, aligned and cached."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from facelatch.models.align import CROP_SIZE, aligned_crop
from facelatch.models.arrays import Flags, Floats, Pixels
from facelatch.models.errors import InputError
from facelatch.models.front_ends import squared
from facelatch.models.pictures import read_photo, to_grey
from facelatch.models.reader import FaceReader
from facelatch.train.cache import cached_rows, file_stamp, fingerprint
from facelatch.train.listing import Listing
from facelatch.train.progress import console

READERS = min(os.cpu_count() or 1, 8)  # each may hold a decoded phone photo


class Faces:
    """A 112×112 picture is taken as already aligned. In any other, the shipped detector finds
    and aligns the main face. With `whole_side`, each picture is only resized.
    """

    def __init__(self, listing: Listing, whole_side: int | None = None) -> None:
        self.listing, self.person = listing, listing.person
        self._whole_side, self._local = whole_side, threading.local()
        stamps = fingerprint(map(file_stamp, listing.paths()))
        self.key = f"{stamps}-whole{whole_side}" if whole_side else stamps

    def __len__(self) -> int:
        return len(self.listing)

    @property
    def grey_crops(self) -> Pixels:
        return self._arrays["crops"]

    @cached_property
    def usable(self) -> Flags:
        usable = np.array(self._arrays["usable"])
        if not usable.any():
            raise InputError(
                f"No picture in {self.listing.root} shows a face. Give photos of faces."
            )
        if left_out := [self.listing.names[row] for row in np.flatnonzero(~usable)]:
            console.print(f"Left out {len(left_out)} unreadable or faceless: {', '.join(left_out)}")
        return usable

    def colour_crops(self, rows: Sequence[int]) -> Pixels:
        """Black where the picture is not usable."""
        return np.stack(list(self._pool.map(self._crop, self.listing.paths(rows))))

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(READERS)

    @cached_property
    def _arrays(self) -> dict[str, Floats]:
        def compute(rows: range) -> dict[str, Floats]:
            crops = np.stack([to_grey(crop) for crop in self.colour_crops(rows)])
            return {"crops": crops, "usable": crops.max((1, 2)) > 0}

        description = f"Reading {self.listing.root.name}"
        return cached_rows(f"faces-{self.key}", len(self), compute, description)

    def _crop(self, path: Path) -> Pixels:
        side = self._whole_side or CROP_SIZE
        nothing = np.zeros((side, side, 3), np.uint8)
        try:
            picture, _ = read_photo(path)
        except InputError:
            return nothing
        if self._whole_side or picture.shape == nothing.shape:
            return squared(picture, side)
        if not hasattr(self._local, "reader"):
            self._local.reader = FaceReader()
        found = self._local.reader.main_face(picture)
        return aligned_crop(picture, found.landmarks) if found else nothing
