"""Faces that an embedder never learnt from, which give its accuracy and its thresholds."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from facelatch.convert.calibrate import fit_thresholds, stranger_distances
from facelatch.convert.cross_validation import FalseAccepts, cross_validate
from facelatch.models.arrays import Floats, Ints
from facelatch.models.bundle import Bundle
from facelatch.models.errors import InputError
from facelatch.models.front_ends import View
from facelatch.models.reader import unit
from facelatch.models.runtime import Network
from facelatch.models.thresholds import Thresholds
from facelatch.train.faces import Faces
from facelatch.train.listing import list_folder
from facelatch.train.metrics import Roc

MAX_FACES = 5000  # held back, and in each group of strangers


class Examination:
    def __init__(self, faces: Faces, held_back: Ints, strangers: Path | None, view: View) -> None:
        self.rows, self._faces, self._view = held_back[:MAX_FACES], faces, view
        self._strangers = Faces(list_folder(strangers)) if strangers else None

    def accuracy(self, embeddings: Floats) -> float:
        return self.roc(embeddings).balanced_accuracy

    def roc(self, embeddings: Floats) -> Roc:
        return Roc.of_all_pairs(unit(embeddings), self._faces.person[self.rows])

    def take(self, embedder: Network) -> tuple[float, Thresholds, list[FalseAccepts]]:
        embeddings = self._embed(embedder, self._faces, self.rows)
        if not self._strangers:
            distances = stranger_distances(embeddings, self._faces.person[self.rows])
            return self.accuracy(embeddings), _no_looser_than_shipped(distances), []
        groups = {}  # here a folder is a group, and a photo a person
        for number in np.unique(self._strangers.person):
            rows = np.flatnonzero(self._strangers.usable & (self._strangers.person == number))
            name = [*self._strangers.listing.people, "."][number]
            groups[name] = self._embed(embedder, self._strangers, rows[:MAX_FACES])
        thresholds = fit_thresholds([stranger_distances(group) for group in groups.values()])
        return self.accuracy(embeddings), thresholds, cross_validate(groups)

    def _embed(self, embedder: Network, faces: Faces, rows: Ints) -> Floats:
        answers = np.array([embedder(self._view.of(faces.grey_crops[row])).ravel() for row in rows])
        if not np.isfinite(answers).all():
            raise InputError("The embedder gives values that are not numbers. Check its file.")
        return unit(answers)


def _no_looser_than_shipped(distances: Floats) -> Thresholds:
    """A few held-back people may all be easy to tell apart, and say nothing of look-alikes."""
    bundle, measured = Bundle(), fit_thresholds([distances])
    shipped = bundle.manifest.variants[bundle.choose("auto")].thresholds
    points = tuple((rate, min(at, shipped.distance(rate))) for rate, at in measured.points)
    return measured.model_copy(update={"points": points})
