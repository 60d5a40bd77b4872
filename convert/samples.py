"""Real inputs for each network, to quantise it with and to check it on."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import keras
import numpy as np

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.detector import Detector
from facelatch.models.errors import InputError
from facelatch.models.pictures import read_photo, to_grey
from facelatch.models.reader import IN_FRAMES
from facelatch.models.runtime import Network, as_input
from facelatch.train.progress import track

T = TypeVar("T")
DETECTOR_PHOTOS = 200


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count`, evenly from end to end."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]


def keras_network(model: keras.Model) -> Network:
    return lambda picture: np.asarray(model.predict_on_batch(as_input(picture[None]))[0])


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
        detector.detect(to_grey(read_photo(path)[0]), IN_FRAMES)
    if len(seen["refiner"]) < 2:
        raise InputError("The detector finds no faces in the photos. Train it for longer.")
    return seen
