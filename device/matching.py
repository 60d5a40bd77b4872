"""Whose face an embedding is."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

from facelatch.device.gallery import Person
from facelatch.models.arrays import Floats
from facelatch.models.thresholds import Thresholds

TIE_MARGIN = 0.05


@dataclass(frozen=True)
class Match:
    person: Person | None  # None for a stranger, or a near tie
    distance: float  # to the nearest reference; infinite while nobody is enrolled
    threshold: float
    reference: str | None = None

    @property
    def tied(self) -> bool:
        return not self.person and self.distance <= self.threshold


class Matcher:
    """The gallery as of one moment."""

    def __init__(
        self, people: list[Person], embeddings: Floats, thresholds: Thresholds, rate: float
    ) -> None:
        self.people = {person.id: person for person in people}
        self._references: list[tuple[Person, str, slice]] = []
        for person in people:
            own_rows = slice(len(self._references), len(self._references) + len(person.references))
            self._references += [(person, reference, own_rows) for reference in person.references]
        self._embeddings = embeddings
        self._threshold = cache(
            lambda chances: thresholds.distance(rate, len(embeddings) * chances)
        )

    def match(self, embedding: Floats, chances: int = 1) -> Match:
        """Whoever asks about one face repeatedly divides the false-accept rate by `chances`."""
        threshold = self._threshold(chances)
        if not self._references:
            return Match(None, math.inf, threshold)
        cosines = self._embeddings @ embedding
        nearest = int(cosines.argmax())
        distance = _distance(cosines[nearest])
        person, reference, own_rows = self._references[nearest]
        cosines[own_rows] = -math.inf
        if distance <= threshold and _distance(cosines[cosines.argmax()]) - distance >= TIE_MARGIN:
            return Match(person, distance, threshold, reference)
        return Match(None, distance, threshold)


def _distance(cosine: float) -> float:
    return math.sqrt(max(2 - 2 * float(cosine), 0))
