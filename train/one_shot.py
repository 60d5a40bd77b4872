"""N-way one-shot tasks: which of N references shows the same person as this picture?"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from facelatch.models.arrays import Floats, Ints
from facelatch.models.errors import InputError
from facelatch.train.listing import photos_by_person

Distance = Callable[[Floats, Floats], Floats]  # between embeddings, along the last axis


def euclidean(first: Floats, second: Floats) -> Floats:
    distances: Floats = np.linalg.norm(first - second, axis=-1)
    return distances


def a_few_each(rows: Ints, person: Ints, most: int) -> Ints:
    """A slow network need not embed every picture to be given many different tasks."""
    return np.concatenate([own[:most] for own in photos_by_person(rows, person)])


def draw_tasks(person: Ints, ways: int, trials: int, seed: int = 0) -> Ints:
    """A row for each task: the probe, its own person's reference, then the others'."""
    people, random = photos_by_person(np.arange(len(person)), person), np.random.default_rng(seed)
    if len(people) < ways:
        raise InputError(
            f"A {ways}-way task needs {ways} people with two photos, and there are {len(people)}. "
            "Give more people, or ask for fewer ways."
        )
    tasks = []
    for _ in range(trials):
        own, *others = (people[at] for at in random.choice(len(people), ways, replace=False))
        references = [other[random.integers(len(other))] for other in others]
        tasks.append([*random.choice(own, 2, replace=False), *references])
    return np.array(tasks)


def solved(embeddings: Floats, tasks: Ints, distance: Distance = euclidean) -> int:
    """A tie is a failure, and so is a missed face (NaN) as the probe or its own reference."""
    count = 0
    for probe, *references in tasks:
        own, *others = distance(embeddings[probe], embeddings[references])
        count += bool(np.isfinite(own)) and not any(other <= own for other in others)
    return count
