"""Teach the refiner to place landmarks, and to reject what fools the finder."""

from __future__ import annotations

from functools import cached_property

import cv2
import keras
import numpy as np

from facelatch.models.align import MIRRORED_ORDER, moved, similarity, warp
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.finder import decode
from facelatch.models.nr import levelled
from facelatch.models.refiner import VIEW_SIZE, VIEW_TEMPLATE
from facelatch.train import networks
from facelatch.train.augment import chained, doorway, jitter, log_uniform, placing
from facelatch.train.finder_task import detection_loss
from facelatch.train.layers import Tensor
from facelatch.train.loop import Batch, predict
from facelatch.train.progress import track
from facelatch.train.scenes import Scene

Marked = tuple[Pixels, Floats]  # a picture, and five points in it
VIEW_CENTRE = np.full(2, (VIEW_SIZE - 1) / 2)
FACE_SHARE = 0.72
CROP_SHARE = 0.55  # of the faces, when aligned crops are given beside the scenes
MINING_SIDE, MINING_ROUNDS, MINING_LOGIT = 128, 4, -3.0
VALIDATION_VIEWS = 3000


def mistakes(finder: keras.Model, scenes: list[Scene], random: np.random.Generator) -> list[Marked]:
    """Where the finder half sees a face and there is none."""
    found: list[Marked] = []
    for scene in track(scenes, "Collecting the finder's mistakes"):
        middle, target = np.array(scene.grey.shape[::-1]) / 2, np.full(2, MINING_SIDE / 2)
        turn = 25 if len(scene.sizes) else 180
        matrices = [
            placing(middle, target, log_uniform(random, 0.45, 1.6), random.uniform(-turn, turn))
            for _ in range(MINING_ROUNDS)
        ]
        views = np.stack([warp(scene.grey, matrix, MINING_SIDE) for matrix in matrices])
        for matrix, cells in zip(matrices, predict(finder, views), strict=True):
            guesses = np.array([guess.landmarks for guess in decode(cells, MINING_LOGIT)])
            guesses = moved(guesses.reshape(-1, 5, 2), cv2.invertAffineTransform(matrix))
            found += [(scene.grey, guess) for guess in guesses if _is_no_face(scene, guess)][:3]
    return found


def _is_no_face(scene: Scene, guess: Floats) -> bool:
    heights = scene.sizes[:, 1]
    near = np.abs(scene.centres - guess.mean(0)).max(1) < 0.5 * heights
    # Five landmarks span about a third of a face's height.
    return not (near & (np.ptp(guess, axis=0).max() > 0.16 * heights)).any()


class Views:
    def __init__(self, scenes: list[Scene], crops: list[Marked], finder: keras.Model) -> None:
        self._scenes, self._crops, self._finder = scenes, crops, finder
        self._faces = [(s.grey, s.landmarks[face]) for s in scenes for face in s.marked]

    @cached_property
    def _mistakes(self) -> list[Marked]:
        return mistakes(self._finder, self._scenes, np.random.default_rng(0))

    def draw(self, random: np.random.Generator, count: int) -> Batch:
        views, wanted = zip(*(self._view(random) for _ in range(count)), strict=True)
        return {"pixels": np.stack(views), "wanted": np.stack(wanted).astype(np.float32)}

    def _view(self, random: np.random.Generator) -> tuple[Pixels, Floats]:
        is_face = bool(self._faces) and random.random() < FACE_SHARE
        if is_face:
            source = self._crops if self._crops and random.random() < CROP_SHARE else self._faces
            grey, landmarks = source[random.integers(len(source))]
        else:
            grey, landmarks = self._non_face(random)
        # A squeezed face is a tilted print. Its nose must stay where it is printed.
        squeeze = np.eye(2, 3)
        if random.random() < 0.2:
            squeeze[0, :2] = random.uniform(0.6, 1.1), random.normal(0, 0.06)
        matrix = chained(squeeze, similarity(moved(landmarks, squeeze), VIEW_TEMPLATE))
        matrix = chained(matrix, jitter(random, VIEW_CENTRE, random.choice([0.02, 0.035, 0.075])))
        view, seen = warp(grey, matrix, VIEW_SIZE, cv2.BORDER_REPLICATE), moved(landmarks, matrix)
        if random.random() < 0.5:
            view, seen = cv2.flip(view, 1), (seen * (-1, 1) + (VIEW_SIZE - 1, 0))[MIRRORED_ORDER]
        if random.random() < 0.5:
            view = doorway(random, view)
        return levelled(view), np.append(is_face, seen - VIEW_TEMPLATE)

    def _non_face(self, random: np.random.Generator) -> Marked:
        if self._mistakes and random.random() < 0.7:
            return self._mistakes[random.integers(len(self._mistakes))]
        for _ in range(100):
            scene = self._scenes[random.integers(len(self._scenes))]
            place = random.random(2) * scene.grey.shape[::-1]
            matrix = placing(
                VIEW_CENTRE, place, log_uniform(random, 0.4, 2.5), random.normal(0, 30)
            )
            if _is_no_face(scene, guess := moved(VIEW_TEMPLATE, matrix)):
                break
        return scene.grey, guess


class RefinerTask:
    starts_trained = False

    def __init__(self, training: Views, held_back: Views, data_key: str) -> None:
        self.network = self.model = networks.refiner()
        self.kept, self.data_key = self.network.weights, data_key
        self._training, self._held_back = training, held_back

    @cached_property
    def _validation(self) -> Batch:
        return self._held_back.draw(np.random.default_rng(0), VALIDATION_VIEWS)

    def batch(self, random: np.random.Generator, size: int, step: int) -> Batch:
        return self._training.draw(random, size)

    def loss(self, batch: dict[str, Tensor], outputs: Tensor) -> Tensor:
        return detection_loss(batch["wanted"], outputs, 1.5)

    def validate(self) -> dict[str, float]:
        wanted, outputs = (
            self._validation["wanted"],
            predict(self.network, self._validation["pixels"]),
        )
        face, passed = wanted[:, 0] > 0, outputs[:, 0] > 0
        return {
            "score": -float(self.loss({"wanted": wanted}, outputs)),
            "landmark_error_px": float(np.abs(outputs - wanted)[face, 1:].mean()),
            "faces_kept": float(passed[face].mean()),
            "mistakes_kept": float(passed[~face].mean()),
        }
