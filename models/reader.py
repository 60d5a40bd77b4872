"""From a picture to faces with embeddings. The door and the evaluator both use this."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from facelatch.models.align import WINDOW, grey_crop
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.bundle import Bundle, Format, Runtime
from facelatch.models.detection import Detection
from facelatch.models.detector import Detector
from facelatch.models.finder import IN_PHOTOS
from facelatch.models.pictures import to_grey


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-24)
    return scaled


def subject(faces: list[Detection], shape: tuple[int, ...]) -> Detection | None:
    """The face that a photo is of: large, and near the middle."""
    middle = (shape[1] / 2, shape[0] / 2)
    return max(
        faces,
        key=lambda face: face.height - math.dist(face.landmarks.mean(0), middle),
        default=None,
    )


class MainFace(NamedTuple):
    height: float
    embedding: Floats


class FaceReader:
    """Not for use from two threads at once."""

    def __init__(
        self, bundle: Bundle | None = None, runtime: Runtime | Format = "auto", threads: int = 1
    ) -> None:
        self.bundle = bundle or Bundle()
        self.runtime, self.formats = runtime, self.bundle.formats(runtime)
        self.format = self.formats["mynet"]
        variant = self.bundle.manifest.variants[self.format]
        self.thresholds = variant.thresholds
        self.model_key = variant.mynet[:16]
        # The detector's networks are too small to gain from more threads.
        self.detector = Detector(
            self.bundle.network("finder", self.formats["finder"], 1),
            self.bundle.network("refiner", self.format, 1),
        )
        self.mynet = self.bundle.network("mynet", self.format, threads)

    @property
    def provider(self) -> str:
        return self.mynet.provider

    def main_face(self, photo: Pixels) -> Detection | None:
        return subject(self.detector.detect(to_grey(photo), IN_PHOTOS), photo.shape)

    def read_main_face(self, photo: Pixels) -> MainFace | None:
        face = self.main_face(grey := to_grey(photo))
        return MainFace(face.height, self.embed_face(grey, face)) if face else None

    def embed(self, crop_grey: Pixels) -> Floats:
        return unit(self.mynet(self.bundle.manifest.of(crop_grey)).ravel())

    def embed_face(self, picture: Pixels, face: Detection) -> Floats:
        # Most of a large crop's cost is in making it grey, and MyNet sees only its window.
        needed = WINDOW if picture.ndim == 3 and not self.bundle.manifest.side else None
        return self.embed(grey_crop(picture, face.landmarks, needed))
