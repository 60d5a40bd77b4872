"""Enroll people from one photo, and name them in others."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from facelatch.device.access import Access
from facelatch.device.gallery import Entry, Gallery, Person
from facelatch.device.home import open_home
from facelatch.device.matching import Matcher
from facelatch.device.quality import (
    ENROLL_BRIGHTNESS,
    LIKE_SIZE,
    NAMEABLE_HEIGHT_PX,
    assess,
    pose_of,
)
from facelatch.device.settings import read_settings
from facelatch.models.align import grey_crop
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.bundle import SPARE, Bundle, Format, Runtime
from facelatch.models.errors import InputError
from facelatch.models.finder import IN_FRAMES, IN_PHOTOS
from facelatch.models.pictures import as_picture, read_photo, to_grey
from facelatch.models.reader import FaceReader

Picture = Pixels | str | os.PathLike[str] | BinaryIO  # a BGR array, or a file
Box = tuple[int, int, int, int]  # x0, y0, x1, y1 in the upright picture
LARGEST_FRAME_PIXELS = 3840 * 2160  # a larger array is a photo, and is searched like one
SMALL_FRAME_PIXELS = 800 * 600  # of a larger one, only the parts that are needed are made grey


class EnrollmentRefused(InputError):
    """The photo would make a poor reference. The message says why."""


@dataclass(frozen=True, eq=False)
class Face:
    box: Box
    landmarks: Floats  # (5, 2): eyes, nose tip, mouth corners; the picture's left first
    embedding: Floats  # of unit length


@dataclass(frozen=True)
class Identity:
    box: Box
    name: str | None  # None for a stranger
    distance: float  # to the nearest reference; infinite while nobody is enrolled


@dataclass(frozen=True)
class Comparison:
    distance: float
    threshold: float
    same: bool


class Verifier:
    """Arguments that are left out come from `config.toml` in `home`. Threads may share one."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        *,
        bundle: str | os.PathLike[str] | None = None,
        runtime: Runtime | Format | None = None,
    ) -> None:
        self.home = open_home(home)
        self.settings = read_settings(self.home)
        chosen = self.settings.recognition
        if not bundle and chosen.bundle:
            bundle = self.home / chosen.bundle.expanduser()
        self.reader, self.bundle_problem = _open_reader(
            Path(bundle) if bundle else None, runtime or chosen.runtime, threads or chosen.threads
        )
        self.gallery = Gallery(self.home)
        self.networks_in_use = threading.RLock()
        self._loaded: tuple[object, Matcher] | None = None

    def faces(self, frame_bgr: Picture) -> list[Face]:
        """Every face, largest first. Nothing is kept from one call to the next."""
        return [face for face, _ in self._read(frame_bgr)]

    def identify(self, frame_bgr: Picture) -> list[Identity]:
        matcher, identities = self.matcher(), []
        for face, height_px in self._read(frame_bgr):
            match = matcher.match(face.embedding)
            name = match.person.name if match.person and height_px >= NAMEABLE_HEIGHT_PX else None
            identities.append(Identity(face.box, name, match.distance))
        return identities

    def enroll(self, name: str, photo: Picture, *more: Picture) -> Person:
        """A new person may unlock; a known name gains references. One refusal stores nothing."""
        crops = [self.reference_crop(picture) for picture in (photo, *more)]
        (person,) = self.gallery.add([Entry(name, crops, Access())])
        return person

    def compare(self, first: Picture, second: Picture) -> Comparison:
        """Whether the main faces of two photos are one person's."""
        embeddings = []
        for picture in (first, second):
            pixels, _ = _pixels(picture)
            with self.networks_in_use:
                face = self.reader.read_main_face(pixels)
            if not face or face.height < NAMEABLE_HEIGHT_PX:
                raise InputError(f"{_label(picture)}: no face was found. Give a clearer photo.")
            embeddings.append(face.embedding)
        distance = float(np.linalg.norm(embeddings[0] - embeddings[1]))
        threshold = self.reader.thresholds.distance(self.settings.recognition.false_accept_rate)
        return Comparison(distance, threshold, distance <= threshold)

    def matcher(self) -> Matcher:
        """The gallery as it is now, whichever process changed it last."""
        rate = self.settings.recognition.false_accept_rate
        stamp = (self.gallery.stamp(), rate)  # taken first, so a change during the load shows
        with self.networks_in_use:
            if not self._loaded or self._loaded[0] != stamp:
                people, embeddings = self.gallery.embedded(self.reader.model_key, self.reader.embed)
                self._loaded = stamp, Matcher(people, embeddings, self.reader.thresholds, rate)
            return self._loaded[1]

    def _read(self, picture: Picture) -> list[tuple[Face, float]]:
        pixels, span = _pixels(picture)
        area = pixels.shape[0] * pixels.shape[1]
        is_frame = isinstance(picture, np.ndarray) and area <= LARGEST_FRAME_PIXELS
        if not is_frame or area <= SMALL_FRAME_PIXELS:
            pixels = to_grey(pixels)
        limits = pixels.shape[1::-1] * 2
        faces = []
        with self.networks_in_use:
            for found in self.reader.detector.detect(pixels, IN_FRAMES if is_frame else IN_PHOTOS):
                x0, y0, x1, y1 = (
                    round(min(max(at, 0), limit) * span)
                    for at, limit in zip(found.box, limits, strict=True)
                )
                embedding = self.reader.embed_face(pixels, found)
                faces.append(
                    (Face((x0, y0, x1, y1), found.landmarks * span, embedding), found.height)
                )
        return faces

    def reference_crop(self, picture: Picture) -> Pixels:
        """The photo's face as the gallery keeps it, or a refusal."""
        pixels = to_grey(_pixels(picture)[0])
        with self.networks_in_use:
            faces = self.reader.detector.detect(pixels, IN_PHOTOS)
        rivals = [face for face in faces if face.height >= LIKE_SIZE * faces[0].height]
        if not faces:
            flaw: str | None = f"no face was found. {_advice(pixels)}"
        elif len(rivals) > 1:
            flaw = f"there are several faces ({len(rivals)}) of like size. Crop it to one."
        else:
            crop = grey_crop(pixels, faces[0].landmarks)
            flaw = assess(pose_of(faces[0]), crop).flaw
        if flaw:
            raise EnrollmentRefused(f"{_label(picture)}: {flaw}")
        return crop


def _open_reader(
    bundle: Path | None, runtime: Runtime | Format, threads: int
) -> tuple[FaceReader, str | None]:
    """With what is wrong, if only the bundle's spare copy would open."""
    try:
        return FaceReader(Bundle(bundle), runtime, threads), None
    except InputError as error:
        if bundle:
            with suppress(InputError):  # what fails the spare too is best told of the bundle
                spare = FaceReader(Bundle(bundle / SPARE), runtime, threads)
                return spare, f"{error} Until then its spare copy is in use."
        raise


def _pixels(picture: Picture) -> tuple[Pixels, float]:
    if isinstance(picture, np.ndarray):
        return as_picture(picture), 1.0
    if picture is None:  # what cv2.imread gives for a wrong path
        raise InputError("Got None. Give a picture as a path or a BGR array.")
    return read_photo(Path(picture) if isinstance(picture, str | os.PathLike) else picture)


def _label(picture: Picture) -> str:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else "The photo"


def _advice(pixels: Pixels) -> str:
    if pixels.max() < ENROLL_BRIGHTNESS:
        return "The picture is too dark: add light."
    return "Give a sharp, upright photo taken from the front."
