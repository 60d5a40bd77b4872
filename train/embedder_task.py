"""Teach an embedder from identities, from teachers, or both."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import keras
import numpy as np
from keras import ops

from facelatch.models.arrays import Floats, Ints
from facelatch.models.errors import InputError
from facelatch.models.reader import unit
from facelatch.train import losses, networks, one_shot
from facelatch.train.augment import varied
from facelatch.train.cache import fingerprint
from facelatch.train.faces import Faces
from facelatch.train.heads import Centres, Judge, hint_head
from facelatch.train.layers import Tensor
from facelatch.train.listing import NOBODY, Pairs
from facelatch.train.loop import Batch, embed
from facelatch.train.metrics import Roc, best_threshold
from facelatch.train.recipe import EmbedderRecipe
from facelatch.train.runs import best_weights, load_variables
from facelatch.train.sampling import Sampler, Split
from facelatch.train.targets import Targets, own_targets, teacher_targets
from facelatch.train.teacher import HINT_STEPS_PER_DEVIATION

MAX_VALIDATION_FACES = 4000
VALIDATION_TASKS, VALIDATION_PICTURES_EACH = 250, 4


class EmbedderTask:
    def __init__(
        self,
        recipe: EmbedderRecipe,
        faces: Faces,
        split: Split,
        teachers: Sequence[Path] = (),
        start: Path | None = None,
    ) -> None:
        self._recipe, self._faces, self._split = recipe, faces, split
        self.network = networks.embedder(recipe.network, recipe.view)
        self._judge = Judge(recipe.network.embedding) if recipe.loss.l1_sigmoid else None
        self.starts_trained = start is not None
        sources = [*teachers, *([best_weights(start, self.network)] if start else [])]
        self.data_key = fingerprint([*faces.listing.names, *(p.read_bytes() for p in sources)])
        if start:
            load_variables(sources[-1], self.network.weights)
        self._targets = self._find_targets(teachers) if recipe.loss.distillation else None
        if start and not teachers:  # a few people would skew the statistics of everyone
            for layer in self.network.layers:
                layer.trainable = not isinstance(layer, keras.layers.BatchNormalization)
        self._sampler = Sampler(recipe, faces.person, split, bool(teachers and self._targets))
        if not self._sampler.uses_people and not (teachers and self._targets):
            raise InputError(
                "There is nothing to learn from. Give --teacher, "
                "or use the contrastive loss on people with two or more photos."
            )
        self._hints = self._targets.hints if self._targets else []
        self.model = keras.Model(self.network.input, self._outputs())
        self.kept = [*self.network.weights, *(self._judge.weights if self._judge else [])]

    def _find_targets(self, teachers: Sequence[Path]) -> Targets | None:
        if teachers:
            return teacher_targets(teachers, self._faces, self._split.training, self._recipe)
        return own_targets(self._faces, self.embed, self.data_key) if self.starts_trained else None

    def _outputs(self) -> dict[str, Tensor]:
        recipe, embedding = self._recipe, self.network.output
        outputs = {"embedding": embedding}
        for index, maps in enumerate(self._hints):
            outputs[f"hint{index}"] = hint_head(self.network, index, maps)
        if self._judge:
            outputs["judged"] = self._judge(embedding)
        if recipe.loss.arcface:
            people = len(self._faces.listing.people) * (4 if recipe.augment.quarter_turns else 1)
            outputs["cosines"] = Centres(people, recipe.network.embedding)(embedding)
        return outputs

    def batch(self, random: np.random.Generator, size: int, step: int) -> Batch:
        recipe = self._recipe
        rows, person = self._sampler.draw(random, size, step)
        mirrored, turns = random.random(size) < recipe.augment.mirror_share, np.zeros(size, int)
        if recipe.augment.quarter_turns:
            turns = random.integers(4, size=size // 2).repeat(2)
            person = np.where(person == NOBODY, NOBODY, 4 * person + turns)
        views = [
            recipe.view.of(varied(random, self._faces.grey_crops[row], recipe.augment, *pose))
            for row, *pose in zip(rows, mirrored, turns, strict=True)
        ]
        batch = {"pixels": np.stack(views), "person": person.astype(np.int32)}
        if self._targets:
            batch["target"] = self._targets.of(rows)
            batch["unmirrored"] = (~mirrored).astype(np.float32)  # the teacher saw only these
            weight = np.interp(step, (0, recipe.schedule.steps), recipe.loss.hint_weights)
            batch["hint_weight"] = np.full(size, weight, np.float32)
            for index, maps in enumerate(self._hints):
                batch[f"hint{index}"] = maps[rows] / np.float32(HINT_STEPS_PER_DEVIATION)
        return batch

    def loss(self, batch: dict[str, Tensor], outputs: Tensor) -> Tensor:
        weights, total = self._recipe.loss, 0.0
        if self._sampler.uses_people:
            total += self._identity_loss(batch["person"], outputs)
        if self._targets:
            error = losses.distillation(ops.normalize(outputs["embedding"]), batch["target"])
            total += weights.distillation * error
        for name in (f"hint{index}" for index in range(len(self._hints))):
            error = losses.hint(outputs[name], batch[name], batch["unmirrored"])
            total += batch["hint_weight"][0] * error / len(self._hints)
        return total

    def _identity_loss(self, person: Tensor, outputs: Tensor) -> Tensor:
        weights, separate, total = self._recipe.loss, self._sampler.separate, 0.0
        if weights.contrastive:
            embeddings = outputs["embedding"]
            if not (separate and self._recipe.network.is_classic):
                embeddings = ops.normalize(embeddings)
            contrastive = losses.contrastive if separate else losses.contrastive_on_all
            total += weights.contrastive * contrastive(embeddings, person, weights.margin)
        if weights.l1_sigmoid:
            total += weights.l1_sigmoid * losses.l1_sigmoid(outputs["judged"], person, 1 + separate)
        if weights.arcface:
            margin, scale = weights.arcface_margin, weights.arcface_scale
            total += weights.arcface * losses.arcface(outputs["cosines"], person, margin, scale)
        return total

    def embed(self, rows: Ints | range, faces: Faces | None = None) -> Floats:
        """As `distance` takes them."""
        embeddings = embed(self.network, self._recipe.view, faces or self._faces, rows)
        return embeddings if self._judge or self._recipe.network.is_classic else unit(embeddings)

    @property
    def distance(self) -> one_shot.Distance:
        if not self._judge:
            return one_shot.euclidean
        kernel, bias = (weights.astype(np.float64) for weights in self._judge.get_weights())
        # Twice the chance that they differ, which spans what unit vectors' distances do.
        return lambda a, b: 1 - np.tanh((abs(a - b) @ kernel[:, 0] + bias[0]) / 2)

    def pair_distances(self, pairs: Pairs) -> Floats:
        rows, places = np.unique(pairs.rows, return_inverse=True)
        first, second = self.embed(rows)[places.reshape(-1, 2).T]
        return self.distance(first, second)

    def validate(self) -> dict[str, float]:
        if pairs := self._split.validation_pairs:
            distances = self.pair_distances(pairs)
            right = (distances < best_threshold(distances, pairs.same)) == pairs.same
            return {"accuracy": float(right.mean())}
        rows = self._validation_rows
        embeddings, person = self.embed(rows), self._faces.person[rows]
        if self._recipe.validation_ways:
            tasks = one_shot.draw_tasks(person, self._recipe.validation_ways, VALIDATION_TASKS)
            return {"one_shot": one_shot.solved(embeddings, tasks, self.distance) / len(tasks)}
        roc = Roc.of_all_pairs(unit(embeddings), person)
        figures = {"accuracy": roc.balanced_accuracy, "accepted_at_1e-3": roc.accept_rate(1e-3)}
        figures = {"score": sum(figures.values()) / 2, **figures}
        if self._targets:
            cosines = (unit(embeddings) * self._targets.of(rows)).sum(1)
            figures["teacher_cosine"] = float(cosines.mean())
        return figures

    @cached_property
    def _validation_rows(self) -> Ints:
        rows = self._split.validation
        if self._recipe.validation_ways:
            rows = one_shot.a_few_each(rows, self._faces.person, VALIDATION_PICTURES_EACH)
        return rows[:MAX_VALIDATION_FACES]
