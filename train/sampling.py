"""Which pictures train, which validate, and which go into each batch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from facelatch.models.arrays import Ints
from facelatch.models.errors import InputError
from facelatch.train.faces import Faces
from facelatch.train.listing import NOBODY, Listing, Pairs, list_folder, photos_by_person
from facelatch.train.pair_lists import read_pairs
from facelatch.train.recipe import EmbedderRecipe


@dataclass(frozen=True, eq=False)
class Split:
    """Where pairs are given, only their labels may be used."""

    training: Ints
    validation: Ints
    training_pairs: Pairs | None = None
    validation_pairs: Pairs | None = None

    @classmethod
    def by_person(cls, faces: Faces, recipe: EmbedderRecipe, pairs: Pairs | None = None) -> Split:
        held_back = faces.listing.held_back(recipe.validation_share, recipe.family_pattern)
        training, validation = faces.usable & ~held_back, np.flatnonzero(faces.usable & held_back)
        if len(photos_by_person(validation, faces.person)) < 2:
            raise InputError(
                f"{faces.listing.root} has too few people to hold some back for validation. "
                "Give at least four folders, each with two or more photos of one person."
            )
        return cls(np.flatnonzero(training), validation, pairs and pairs.among(training))

    @classmethod
    def of_pairs(cls, training: Pairs, validation: Pairs) -> Split:
        return cls(np.unique(training.rows), np.unique(validation.rows), training, validation)


def split_data(data: Path, recipe: EmbedderRecipe) -> tuple[Faces, Split]:
    """From a folder, or from a pair list that lies beside its photos."""
    listed = read_pairs(data, data.parent) if data.is_file() else None
    faces = faces_for(listed.listing if listed else list_folder(data), recipe)
    pairs = listed.pairs if listed and not listed.names_people else None
    return faces, Split.by_person(faces, recipe, pairs)


def faces_for(listing: Listing, recipe: EmbedderRecipe) -> Faces:
    return Faces(listing, None if recipe.align else recipe.view.side)


class Sampler:
    def __init__(self, recipe: EmbedderRecipe, person: Ints, split: Split, taught: bool) -> None:
        self._recipe, self._person, self._split, self._taught = recipe, person, split, taught
        self.uses_people = recipe.loss.needs_people and bool(split.training_pairs or self._people)
        self.separate = recipe.loss.pairs == "separate" or bool(split.training_pairs)

    @cached_property
    def _people(self) -> list[Ints]:
        return photos_by_person(self._split.training, self._person)

    def draw(self, random: np.random.Generator, size: int, step: int) -> tuple[Ints, Ints]:
        """Rows, of which each even one is paired with the next, and whose each is."""
        rows, loss = random.choice(self._split.training, size), self._recipe.loss
        if self._taught and step < loss.identities_from:
            return rows, np.full(size, NOBODY)
        if self.uses_people and self._split.training_pairs:
            pairs = self._next_pairs(self._split.training_pairs, size // 2, step)
            first = self._person[pairs.rows[:, 0]]
            second = np.where(pairs.same, first, self._person[pairs.rows[:, 1]])
            return pairs.rows.ravel(), np.column_stack([first, second]).ravel()
        if self.uses_people:
            # The rest stay as drawn: strangers to each other, or faces that only a teacher knows.
            share = 0.5 if self.separate else loss.paired_share if self._taught else 1
            matching = int(share * size)
            for at in range(0, matching if matching > 1 else step % 2, 2):
                photos = self._people[random.integers(len(self._people))]
                rows[at : at + 2] = random.choice(photos, 2, replace=False)
        person = self._person[rows].reshape(-1, 2)
        if self.separate:
            person[(person == NOBODY).any(1)] = NOBODY
        return rows, person.ravel()

    def _next_pairs(self, pairs: Pairs, count: int, step: int) -> Pairs:
        """Each epoch goes through all of them, in a new order."""
        epochs, places = np.divmod(np.arange(step * count, (step + 1) * count), len(pairs))
        for epoch in np.unique(epochs):
            order = np.random.default_rng([self._recipe.seed, epoch]).permutation(len(pairs))
            places[epochs == epoch] = order[places[epochs == epoch]]
        return pairs[places]


def neighbour_pairs(rows: Ints, person: Ints, random: np.random.Generator, most: int) -> Pairs:
    """Each photo with that person's next, and with someone else's, in order of person."""
    true = [pair for own in photos_by_person(rows, person) for pair in pairwise(own)]
    return _with_strangers(true[:: -(-2 * len(true) // most) or 1], rows, person, random)


def random_pairs(rows: Ints, person: Ints, random: np.random.Generator, count: int) -> Pairs:
    """Half of them match. None comes twice until the people's photos give no others."""
    groups = photos_by_person(rows, person)
    true: list[tuple[int, int]] = []
    for apart in range(1, max(map(len, groups), default=0)):
        if len(true) < count // 2:
            true += [pair for own in groups for pair in zip(own, own[apart:], strict=False)]
    chosen = np.resize(random.permutation(len(true)), count // 2)
    return _with_strangers([true[at] for at in chosen if true], rows, person, random)


def _with_strangers(
    true: list[tuple[int, int]], rows: Ints, person: Ints, random: np.random.Generator
) -> Pairs:
    if not true or len(set(person[rows])) < 2:
        raise InputError(
            "The photos give no pairs. Give a folder per person, "
            "with two or more people and two or more photos of someone."
        )
    first, second = np.array(true).T
    stranger = first.copy()
    while (unlucky := person[stranger] == person[first]).any():
        stranger[unlucky] = random.choice(rows, unlucky.sum())
    both = np.column_stack([first, second, first, stranger]).reshape(-1, 2)
    return Pairs(both, np.arange(len(both)) % 2 == 0)
