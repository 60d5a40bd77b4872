"""How often one stranger is taken for another of their own group."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facelatch.models.arrays import Floats, Ints, Pixels
from facelatch.models.errors import InputError
from facelatch.models.reader import FaceReader, unit
from facelatch.models.thresholds import Thresholds
from facelatch.train.faces import Faces
from facelatch.train.listing import list_folder
from facelatch.train.metrics import interval, pair_blocks
from facelatch.train.progress import console
from facelatch.train.teacher import ask_teacher

STATED_RATE = 1e-3
ENROLLED = (1, 10, 50)
MAX_GROUP = 5000
# Under esp_mbf, pairs of one group thin out fivefold with each 0.05 up to a cosine of 0.45,
# where the repeats begin.
REPEAT_COSINE = 0.5
MOST_REPEATS = 0.1


@dataclass(frozen=True)
class FalseAccepts:
    """How often a stranger is taken for one of `enrolled` people of their own group."""

    group: str
    enrolled: int
    close_pairs: int
    pairs: int
    rate: float
    upper_bound: float  # of the 95% interval, were the pairs independent


class Strangers:
    """A folder per group, and one photo a person. A `teacher` finds those who are there twice."""

    def __init__(self, folder: Path, teacher: Path | None = None) -> None:
        self._faces = faces = Faces(list_folder(folder))
        names = [*faces.listing.people, "."]  # the last is for photos in no folder
        self._groups = {
            names[number]: np.flatnonzero(faces.usable & (faces.person == number))[:MAX_GROUP]
            for number in np.unique(faces.person[faces.usable])
        }
        if teacher:
            self._drop_repeats(unit(ask_teacher(teacher, (), faces)[0]), teacher)
        if lone := [name for name, rows in self._groups.items() if len(rows) < 2]:
            raise InputError(f"{folder / lone[0]} shows one person. Give a folder per group.")

    def _drop_repeats(self, embeddings: Floats, teacher: Path) -> None:
        before = sum(map(len, self._groups.values()))
        for name, rows in self._groups.items():
            alike = np.triu(embeddings[rows] @ embeddings[rows].T > REPEAT_COSINE, 1)
            self._groups[name] = rows[~alike.any(0)]
        repeats = before - sum(map(len, self._groups.values()))
        if repeats > MOST_REPEATS * before:  # it would take the look-alikes too
            raise InputError(
                f"{teacher} takes {repeats} of {before} strangers for repeats. "
                "Give one photo a person, or a stronger embedder."
            )
        console.print(f"Left out {repeats} of {before} whom {teacher.name} takes for repeats")

    def embedded(self, embed: Callable[[Pixels], Floats]) -> dict[str, Floats]:
        crops = self._faces.grey_crops
        return {
            name: np.array([embed(crops[row]) for row in rows])
            for name, rows in self._groups.items()
        }

    def tried_on(self, reader: FaceReader) -> list[FalseAccepts]:
        return [
            result
            for name, embeddings in self.embedded(reader.embed).items()
            for result in false_accepts(name, [(stranger_distances(embeddings), reader.thresholds)])
        ]


def stranger_distances(embeddings: Floats, person: Ints | None = None) -> Floats:
    """Without `person`, each row is someone else."""
    person = np.arange(len(embeddings)) if person is None else person
    blocks = [
        distances[counted & (person[rows, None] != person[columns])]
        for rows, columns, distances, counted in pair_blocks(embeddings)
    ]
    return np.concatenate(blocks)


def false_accepts(group: str, trials: Sequence[tuple[Floats, Thresholds]]) -> list[FalseAccepts]:
    """Each trial is distances between strangers, and the thresholds that they meet."""
    pairs, results = sum(len(distances) for distances, _ in trials), []
    for enrolled in ENROLLED:
        close = sum(int((d <= t.distance(STATED_RATE, enrolled)).sum()) for d, t in trials)
        rates = (1 - (1 - p) ** enrolled for p in (close / pairs, interval(close, pairs)[1]))
        results.append(FalseAccepts(group, enrolled, close, pairs, *rates))
    return results
