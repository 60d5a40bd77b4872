"""A gallery of many people."""

from __future__ import annotations

import numpy as np

from facelatch.device import demo
from facelatch.device.access import Access
from facelatch.device.bench.stopwatch import WARM_UP_ROUNDS, Stopwatch
from facelatch.device.gallery import Entry, Person
from facelatch.device.verifier import Verifier
from facelatch.models.arrays import Floats
from facelatch.models.reader import unit


def fill(verifier: Verifier, count: int) -> list[Person]:
    """They share one picture. Random embeddings take as long to load and match as real ones."""
    crop = verifier.reference_crop(demo.photo(demo.VISITORS[1]))
    verifier.matcher()  # whoever is there already keeps a real embedding
    people = verifier.gallery.add([Entry(f"Person {n}", [crop], Access()) for n in range(count)])
    verifier.gallery.embedded(verifier.reader.model_key, lambda _: _random_embedding(verifier))
    return people


def time_matching(verifier: Verifier, rounds: int) -> float:
    watch = Stopwatch()
    for _ in range(WARM_UP_ROUNDS + rounds):
        watch.time("match", lambda e: verifier.matcher().match(e), _random_embedding(verifier))
    return watch.ms()["match"]


def _random_embedding(verifier: Verifier) -> Floats:
    size = verifier.reader.bundle.manifest.embedding_size
    return unit(np.random.default_rng().standard_normal(size, np.float32))
