"""Real inputs for each network, to quantise it with and to check it on."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import keras
import numpy as np

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.detector import Detector
from facelatch.models.errors import InputError
from facelatch.models.finder import IN_FRAMES
from facelatch.models.front_ends import View
from facelatch.models.pictures import read_photo
from facelatch.models.runtime import Network
from facelatch.train.augment import doorway
from facelatch.train.faces import Faces
from facelatch.train.loop import predict
from facelatch.train.progress import track

T = TypeVar("T")
DETECTOR_PHOTOS = 200


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count`, evenly from end to end."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]


def keras_network(model: keras.Model) -> Network:
    return lambda picture: predict(model, picture[None])[0]


def embedder_samples(faces: Faces, rows: list[int], view: View) -> list[Pixels]:
    """A third get a doorway's light and noise, so that the int8 ranges cover those too."""
    random = np.random.default_rng(0)
    crops = (np.array(faces.grey_crops[row]) for row in rows)
    return [view.of(doorway(random, c) if i % 3 == 0 else c) for i, c in enumerate(crops)]


def detector_samples(models: dict[str, keras.Model], photos: list[Path]) -> dict[str, list[Pixels]]:
    """What the finder and the refiner are shown as the detector works through `photos`."""
    seen: dict[str, list[Pixels]] = {"finder": [], "refiner": []}

    def recording(name: str) -> Network:
        network = keras_network(models[name])

        def record(picture: Pixels) -> Floats:
            seen[name].append(picture)
            return network(picture)

        return record

    detector = Detector(recording("finder"), recording("refiner"))
    for path in track(spread(photos, DETECTOR_PHOTOS), "Sampling the detector"):
        with suppress(InputError):  # an unreadable photo is only one sample fewer
            detector.detect(read_photo(path)[0], IN_FRAMES)
    if len(seen["refiner"]) < 2:
        raise InputError("The detector finds no faces in the photos. Train it for longer.")
    return seen
