"""Faces that MyNet never learnt from, which give its accuracy and its thresholds."""

from __future__ import annotations

import numpy as np

from facelatch.convert.calibrate import fit_thresholds, stranger_distances
from facelatch.models.arrays import Floats, Ints
from facelatch.models.errors import InputError
from facelatch.models.nr import mynet_input
from facelatch.models.reader import unit
from facelatch.models.runtime import Network
from facelatch.models.thresholds import Thresholds
from facelatch.train.faces import FaceFolder, photos_by_person
from facelatch.train.metrics import Roc

MAX_FACES = 5000  # held back, and in each group of strangers


class Examination:
    def __init__(self, faces: FaceFolder, held_back: Ints, strangers: FaceFolder | None) -> None:
        self.rows = held_back[:MAX_FACES]
        if len(photos_by_person(self.rows, faces.person)) < 2:
            raise InputError(
                f"{faces.root} has too few people. Give the folder that was trained on."
            )
        self._faces, self._strangers = faces, strangers

    def embeddings(self, mynet: Network) -> Floats:
        return _embed(mynet, self._faces, self.rows)

    def roc(self, embeddings: Floats) -> Roc:
        return Roc.of_all_pairs(unit(embeddings), self._faces.person[self.rows])

    def thresholds(self, mynet: Network, embeddings: Floats) -> Thresholds:
        if not self._strangers:
            return fit_thresholds([stranger_distances(embeddings, self._faces.person[self.rows])])
        group, groups = self._strangers.person, []  # here a folder is a group, and a photo a person
        for number in np.unique(group):
            rows = np.flatnonzero(self._strangers.usable & (group == number))[:MAX_FACES]
            groups.append(stranger_distances(_embed(mynet, self._strangers, rows), rows))
        return fit_thresholds(groups)


def _embed(mynet: Network, faces: FaceFolder, rows: Ints) -> Floats:
    return unit(np.array([mynet(mynet_input(faces.grey_crops[row])) for row in rows]))
