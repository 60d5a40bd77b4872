"""Teach the finder to propose small faces, on mosaics of scenes."""

from __future__ import annotations

import cv2
import numpy as np
from keras import ops

from facelatch.models import finder
from facelatch.models.arrays import Floats, Pixels
from facelatch.train import networks
from facelatch.train.augment import doorway, log_uniform, placing
from facelatch.train.layers import Tensor
from facelatch.train.loop import Batch, predict
from facelatch.train.scenes import Scene

TILE = 96
CELLS = TILE // finder.STRIDE
CENTRES = np.dstack(np.meshgrid(*[list(map(finder.cell_centre, range(CELLS)))] * 2))
LOWEST, HIGHEST = finder.HEIGHTS_PX
IGNORED = -1.0
VALIDATION_TILES = 600


class Mosaics:
    """Tiles of one, four or nine pieces of scenes, each at its own scale and tilt."""

    def __init__(self, scenes: list[Scene]) -> None:
        self._scenes = scenes
        self._faceless = [scene for scene in scenes if not len(scene.sizes)]

    def draw(self, random: np.random.Generator, count: int) -> Batch:
        tiles, cells = zip(*(self._tile(random) for _ in range(count)), strict=True)
        return {"pixels": np.stack(tiles), "cells": np.stack(cells)}

    def _tile(self, random: np.random.Generator) -> tuple[Pixels, Floats]:
        tile = self._backdrop(random)
        cells = np.zeros((CELLS, CELLS, finder.OUTPUTS), np.float32)
        side = TILE // random.choice([1, 2, 3], p=[0.35, 0.45, 0.2])
        for top in range(0, TILE, side):
            for left in range(0, TILE, side):
                if random.random() < 0.8:
                    part = tile[top : top + side, left : left + side]
                    piece = self._paste(random, part)
                    _mark(cells, piece, np.array([left, top]))
        if random.random() < 0.6:
            tile = doorway(random, tile, blur_share=0.15)  # shrinking a frame hides most blur
        if random.random() < 0.6:  # as in use, though there a lamp elsewhere may undo it
            cv2.normalize(tile, tile, 0, 255, cv2.NORM_MINMAX)
        return tile, cells

    def _backdrop(self, random: np.random.Generator) -> Pixels:
        if not self._faceless or random.random() < 0.15:
            return np.full((TILE, TILE), random.integers(256), np.uint8)
        grey = self._faceless[random.integers(len(self._faceless))].grey
        anchor = random.random(2) * grey.shape[::-1]
        degrees = random.integers(4) * 90 + random.normal(0, 10)
        matrix = placing(anchor, np.full(2, TILE / 2), log_uniform(random, 0.5, 2), degrees)
        grey = cv2.warpAffine(grey, matrix, (TILE, TILE), borderMode=cv2.BORDER_REFLECT)
        return 255 - grey if random.random() < 0.3 else grey

    def _paste(self, random: np.random.Generator, part: Pixels) -> Scene:
        """Faceless scenes are pasted alike, so that a piece's edges give nothing away."""
        scene, side = self._scenes[random.integers(len(self._scenes))], len(part)
        face = random.integers(len(scene.sizes)) if len(scene.sizes) else None
        low, high = {TILE: (14, 60), TILE // 2: (10, 50)}.get(side, (LOWEST, 26))
        height = 150 if side == TILE and random.random() < 0.1 else log_uniform(random, low, high)
        scale = min(height / (90 if face is None else scene.sizes[face, 1]), 2.5)
        scene = scene.resized(scale)
        scene = scene.mirrored() if random.random() < 0.5 else scene
        anchor = np.array(scene.grey.shape[::-1]) / 2 if face is None else scene.centres[face]
        room = max(side - 0.7 * height, 0.15 * side)
        target = side / 2 + random.uniform(-0.5, 0.5, 2) * room
        degrees = random.uniform(-35, 35) if random.random() < 0.4 else random.normal(0, 6)
        matrix = placing(anchor, target, 1, degrees)
        source = cv2.convertScaleAbs(scene.grey, alpha=log_uniform(random, 0.55, 1.25))
        border = cv2.BORDER_TRANSPARENT if random.random() < 0.5 else cv2.BORDER_REPLICATE
        part[:] = cv2.warpAffine(source, matrix, (side, side), part.copy(), borderMode=border)
        return scene.showing(part, matrix)


def _mark(cells: Floats, piece: Scene, origin: Floats) -> None:
    """Write what `finder.decode` reads."""
    side = len(piece.grey)
    for centre, size, landmarks in zip(piece.centres, piece.sizes, piece.landmarks, strict=True):
        outside = max(-centre.min(), centre.max() - side)
        if outside > 0.3 * size[1] or not 0.6 * LOWEST < size[1] < 1.7 * HIGHEST:
            continue
        offsets = centre + origin - CENTRES
        reach = np.abs(offsets).max(-1) / max(0.25 * size[1], 6.0)
        cells[(reach < 1.6) & (cells[..., 0] == 0), 0] = IGNORED
        if outside < 0 and LOWEST <= size[1] <= HIGHEST and np.isfinite(landmarks).all():
            near = reach < 0.85
            cells[near, 0] = 1
            cells[near, 1:3] = offsets[near] / finder.CENTRE_UNIT_PX
            cells[near, 3:5] = np.log(size / finder.SIZE_BASE_PX) * finder.SIZE_GAIN
            cells[near, 5:] = ((landmarks - centre) / size[1]).ravel() * finder.LANDMARK_GAIN


def detection_loss(wanted: Tensor, outputs: Tensor, place_weight: float) -> Tensor:
    """Cross-entropy on the first output, and L1 on the rest where there is a face."""
    face = ops.cast(wanted[..., 0] > 0, "float32")
    counted = ops.cast(wanted[..., 0] != IGNORED, "float32")
    # Smoothed labels keep the logits small, and the int8 steps that they share with places fine.
    entropy = ops.binary_crossentropy(0.001 + 0.998 * face, outputs[..., 0], from_logits=True)
    error = ops.mean(ops.abs(outputs[..., 1:] - wanted[..., 1:]), -1)
    return ops.sum(entropy * counted + place_weight * error * face) / (ops.sum(face) + 1)


class FinderTask:
    starts_trained = False

    def __init__(self, training: list[Scene], held_back: list[Scene], data_key: str) -> None:
        self.network = self.model = networks.finder()
        self.kept, self.data_key = self.network.weights, data_key
        self._mosaics = Mosaics(training)
        self._validation = Mosaics(held_back).draw(np.random.default_rng(0), VALIDATION_TILES)

    def batch(self, random: np.random.Generator, size: int, step: int) -> Batch:
        return self._mosaics.draw(random, size)

    def loss(self, batch: dict[str, Tensor], outputs: Tensor) -> Tensor:
        return detection_loss(batch["cells"], outputs, 1.0)

    def validate(self) -> dict[str, float]:
        wanted, outputs = (
            self._validation["cells"],
            predict(self.network, self._validation["pixels"]),
        )
        proposed = outputs[..., 0] >= finder.IN_FRAMES.least_logit
        return {
            "score": -float(self.loss({"cells": wanted}, outputs)),
            "face_cells_found": float(proposed[wanted[..., 0] > 0].mean()),
            "false_cells_per_tile": float(proposed[wanted[..., 0] == 0].sum() / len(wanted)),
        }
