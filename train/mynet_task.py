"""Teach MyNet from identities, from teachers, or both."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import keras
import numpy as np
from keras import ops

from facelatch.models.align import CROP_SIZE, warp
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.errors import InputError
from facelatch.models.nr import mynet_input
from facelatch.models.reader import unit
from facelatch.train import losses, networks
from facelatch.train.augment import doorway, jitter
from facelatch.train.cache import fingerprint
from facelatch.train.faces import FaceFolder, photos_by_person
from facelatch.train.loop import Batch, predict
from facelatch.train.metrics import Roc
from facelatch.train.networks import Tensor
from facelatch.train.recipe import MyNetRecipe
from facelatch.train.targets import teacher_targets
from facelatch.train.teacher import HINT_STEPS_PER_DEVIATION

CROP_CENTRE = np.array([56.0, 70.0])
ALIGNMENT_ERROR = 0.009
MAX_VALIDATION_FACES = 4000


class MyNetTask:
    def __init__(self, recipe: MyNetRecipe, faces: FaceFolder, teachers: Sequence[Path]) -> None:
        self._recipe, self._faces = recipe, faces
        held_back = faces.held_back(recipe.validation_share, recipe.family_pattern)
        self._rows = np.flatnonzero(faces.usable & ~held_back)
        self._validation_rows = np.flatnonzero(faces.usable & held_back)[:MAX_VALIDATION_FACES]
        if len(photos_by_person(self._validation_rows, faces.person)) < 2:
            raise InputError(
                f"{faces.root} has too few people to hold some back for validation. "
                "Give at least four folders, each with two or more photos of one person."
            )
        self._people = photos_by_person(self._rows, faces.person) if recipe.loss.contrastive else []
        distilling = teachers and recipe.loss.distillation
        self._targets = teacher_targets(teachers, faces, self._rows, recipe) if distilling else None
        if not self._people and not self._targets:
            raise InputError(
                "There is nothing to learn from. Give --teacher, "
                "or use the contrastive loss on people with two or more photos."
            )
        self.data_key = fingerprint([*faces.names, *(path.read_bytes() for path in teachers)])
        self.network = networks.mynet(recipe.network)
        self._hints = self._targets.hints if self._targets else []
        heads = [self._hint_head(index, maps) for index, maps in enumerate(self._hints)]
        outputs = {"embedding": self.network.output, **{f"hint{i}": h for i, h in enumerate(heads)}}
        self.model = keras.Model(self.network.input, outputs)

    def _hint_head(self, index: int, maps: Floats) -> Tensor:
        for stage in range(len(self._recipe.network.widths)):
            features = self.network.get_layer(f"stage{stage}").output
            if features.shape[1:3] == maps.shape[1:3]:
                name = f"{networks.HEAD}{index}"
                return keras.layers.Conv2D(maps.shape[-1], 1, name=name)(features)
        raise InputError("A hint fits no stage of MyNet. Name the teacher's 14×14 or 7×7 maps.")

    def batch(self, random: np.random.Generator, size: int, progress: float) -> Batch:
        rows = random.choice(self._rows, size)
        if self._people:  # beside a teacher, half of the batch is left to faces without a name
            for at in range(0, size // 2 if self._targets else size - 1, 2):
                photos = self._people[random.integers(len(self._people))]
                rows[at : at + 2] = random.choice(photos, 2, replace=False)
        mirrored = random.random(size) < self._recipe.mirror_share
        views = [self._view(random, *face) for face in zip(rows, mirrored, strict=True)]
        batch = {"pixels": np.stack(views), "person": self._faces.person[rows].astype(np.int32)}
        if self._targets:
            batch["target"] = self._targets.of(rows)
            batch["unmirrored"] = (~mirrored).astype(np.float32)  # the teacher saw only these
            weight = np.interp(progress, (0, 1), self._recipe.loss.hint_weights)
            batch["hint_weight"] = np.full(size, weight, np.float32)
            for index, maps in enumerate(self._hints):
                batch[f"hint{index}"] = maps[rows] / np.float32(HINT_STEPS_PER_DEVIATION)
        return batch

    def _view(self, random: np.random.Generator, row: int, mirrored: bool) -> Pixels:
        crop = self._faces.grey_crops[row]
        crop = warp(
            crop, jitter(random, CROP_CENTRE, ALIGNMENT_ERROR), CROP_SIZE, cv2.BORDER_REPLICATE
        )
        # Stored crops are compressed and now resampled, so they are softer than a camera's.
        sharpening = random.uniform(0, 1.2)
        crop = cv2.addWeighted(
            crop, 1 + sharpening, cv2.GaussianBlur(crop, (3, 3), 0), -sharpening, 0
        )
        if random.random() < self._recipe.doorway_share:
            crop = doorway(random, crop)
        return mynet_input(cv2.flip(crop, 1) if mirrored else crop)

    def loss(self, batch: dict[str, Tensor], outputs: Tensor) -> Tensor:
        weights, embeddings = self._recipe.loss, ops.normalize(outputs["embedding"])
        total = 0.0
        if self._people:
            total += weights.contrastive * losses.contrastive(
                embeddings, batch["person"], weights.margin
            )
        if self._targets:
            total += weights.distillation * losses.distillation(embeddings, batch["target"])
        for name in (f"hint{index}" for index in range(len(self._hints))):
            error = losses.hint(outputs[name], batch[name], batch["unmirrored"])
            total += batch["hint_weight"][0] * error / len(self._hints)
        return total

    def validate(self) -> dict[str, float]:
        rows = self._validation_rows
        views = np.stack([mynet_input(self._faces.grey_crops[row]) for row in rows])
        embeddings = unit(predict(self.network, views))
        roc = Roc.of_all_pairs(embeddings, self._faces.person[rows])
        figures = {"accuracy": roc.balanced_accuracy, "accepted_at_1e-3": roc.accept_rate(1e-3)}
        figures = {"score": sum(figures.values()) / 2, **figures}
        if self._targets:
            figures["teacher_cosine"] = float((embeddings * self._targets.of(rows)).sum(1).mean())
        return figures
