"""The pipeline to beat: YuNet at 160 pixels and MobileFaceNet, each on its fastest runtime."""

from __future__ import annotations

import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from facelatch.device.bench.stopwatch import Stopwatch
from facelatch.models.align import CROP_SIZE, TEMPLATE, similarity
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.errors import InputError
from facelatch.models.reader import unit
from facelatch.models.runtime import LiteRtNetwork, onnx_session

WIDTH = 160
REFERENCES = 3
STRIDES = (8, 16, 32)
Stage = Callable[[Pixels], Floats]


class Peer:
    """It gets the benefit of each doubt: only its best face is decoded, with no suppression."""

    def __init__(self, folder: Path, frame_bgr: Pixels) -> None:
        yunets = sorted(folder.glob("yunet*dynamic*.onnx"))
        embedders: dict[str, Stage] = {}
        for path in sorted([*folder.glob("*mfn*"), *folder.glob("mobilefacenet*")]):
            if path.suffix == ".onnx":
                embedders["ONNX Runtime"] = _onnx_embedder(path)
            elif path.suffix == ".tflite":
                embedders["LiteRT"] = LiteRtNetwork(path.read_bytes(), 1)
        if not yunets or not embedders:
            raise InputError(
                f"{folder} lacks the peer. Put yunet_n_dynamic.onnx in it, "
                "and esp_mfn.onnx or a mobilefacenet*.tflite."
            )
        detectors = {"ONNX Runtime": _onnx_yunet(yunets[0]), "OpenCV": _opencv_yunet(yunets[0])}
        detector, self._find = _fastest(detectors, _padded(frame_bgr))
        embedder, self.embed = _fastest(embedders, np.zeros((CROP_SIZE, CROP_SIZE, 3), np.uint8))
        self.name = f"YuNet ({detector}) + MobileFaceNet ({embedder})"
        crop = self.align(frame_bgr, self.detect(frame_bgr))
        self._references = np.tile(unit(self.embed(crop).ravel()), (REFERENCES, 1))

    def identify(self, watch: Stopwatch, frame_bgr: Pixels, faces: int) -> None:
        """With several faces, its best one stands in for each."""
        landmarks = watch.time("detect", self.detect, frame_bgr)
        for _ in range(faces):
            crop = watch.time("align", self.align, frame_bgr, landmarks)
            embedding = watch.time("embed", self.embed, crop)
            watch.time("match", lambda e: (self._references @ unit(e.ravel())).argmax(), embedding)

    def detect(self, frame_bgr: Pixels) -> Floats:
        return self._find(_padded(frame_bgr)) * float(frame_bgr.shape[1] / WIDTH)

    def align(self, frame_bgr: Pixels, landmarks: Floats) -> Pixels:
        return cv2.warpAffine(frame_bgr, similarity(landmarks, TEMPLATE), (CROP_SIZE, CROP_SIZE))


def _padded(frame_bgr: Pixels) -> Pixels:
    height = round(WIDTH * frame_bgr.shape[0] / frame_bgr.shape[1])
    small = cv2.resize(frame_bgr, (WIDTH, height))
    return cv2.copyMakeBorder(small, 0, -height % 32, 0, 0, cv2.BORDER_CONSTANT)


def _fastest(stages: dict[str, Stage], picture: Pixels) -> tuple[str, Stage]:
    def best_time(name: str) -> float:
        return min(timeit.repeat(partial(stages[name], picture), number=1, repeat=30))

    name = min(stages, key=best_time)
    return name, stages[name]


def _onnx_embedder(path: Path) -> Stage:
    session = onnx_session(path.read_bytes(), 1)
    name = session.get_inputs()[0].name

    def embed(crop_bgr: Pixels) -> Floats:
        batch = cv2.dnn.blobFromImage(crop_bgr, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
        return np.asarray(session.run(None, {name: batch})[0])

    return embed


def _onnx_yunet(path: Path) -> Stage:
    session = onnx_session(path.read_bytes(), 1)
    name = session.get_inputs()[0].name
    wanted = [f"{kind}_{stride}" for kind in ("cls", "obj", "kps") for stride in STRIDES]

    def find(picture: Pixels) -> Floats:
        outputs = session.run(wanted, {name: cv2.dnn.blobFromImage(picture)})
        scores = [(outputs[level] * outputs[3 + level]).ravel() for level in range(3)]
        level = max(range(3), key=lambda level: float(scores[level].max()))
        cell, stride = int(scores[level].argmax()), STRIDES[level]
        row, column = divmod(cell, picture.shape[1] // stride)
        return np.asarray(
            (outputs[6 + level][0, cell].reshape(5, 2) + np.array([column, row])) * stride
        )

    return find


def _opencv_yunet(path: Path) -> Stage:
    detector = cv2.FaceDetectorYN.create(str(path), "", (WIDTH, WIDTH), 0.5)

    def find(picture: Pixels) -> Floats:
        if detector.getInputSize() != picture.shape[1::-1]:
            detector.setInputSize(picture.shape[1::-1])
        faces = detector.detect(picture)[1]
        return TEMPLATE if faces is None else np.asarray(faces[0, 4:14].reshape(5, 2))

    return find
