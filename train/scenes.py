"""Photos with face boxes and landmarks, from COCO keypoint labels."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from facelatch.models.align import MIRRORED_ORDER, moved, scale_of
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.documents import checked, read_values
from facelatch.models.errors import InputError
from facelatch.models.pictures import read_photo, to_grey
from facelatch.train.progress import track

MAX_LABEL_BYTES = 500_000_000
MAX_SIDE_PX = 640  # scenes are held in memory, and the networks see far less than this
Length = Annotated[FiniteFloat, Field(gt=0)]


class _Image(BaseModel):
    id: int | str
    file_name: str


class _Annotation(BaseModel):
    image_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, Length, Length]
    keypoints: Annotated[list[FiniteFloat], Field(min_length=15, max_length=15)] = [0.0] * 15


class _Labels(BaseModel):
    images: Annotated[list[_Image], Field(min_length=2)]
    annotations: list[_Annotation]


@dataclass(frozen=True)
class Scene:
    grey: Pixels
    centres: Floats  # (faces, 2)
    sizes: Floats  # (faces, 2)
    landmarks: Floats  # (faces, 5, 2); NaN for a face that lacks any of them

    @property
    def marked(self) -> Floats:
        """Indices of the faces that have landmarks."""
        return np.flatnonzero(np.isfinite(self.landmarks).all((1, 2)))

    def showing(self, grey: Pixels, matrix: Floats) -> Scene:
        """The same faces in `grey`, which `matrix` made from this scene."""
        landmarks = moved(self.landmarks, matrix)
        if matrix[0, 0] * matrix[1, 1] < matrix[0, 1] * matrix[1, 0]:
            landmarks = landmarks[:, MIRRORED_ORDER]
        return Scene(grey, moved(self.centres, matrix), self.sizes * scale_of(matrix), landmarks)

    def mirrored(self) -> Scene:
        matrix = np.array([[-1.0, 0, self.grey.shape[1] - 1], [0, 1, 0]])
        return self.showing(cv2.flip(self.grey, 1), matrix)

    def resized(self, scale: float) -> Scene:
        height, width = (max(1, round(side * scale)) for side in self.grey.shape)
        x, y = width / self.grey.shape[1], height / self.grey.shape[0]
        grey = cv2.resize(self.grey, (width, height), interpolation=cv2.INTER_AREA)
        return self.showing(grey, np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]]))


def labels_file(source: Path) -> Path:
    return source / "labels.json" if source.is_dir() else source


def read_scenes(source: Path) -> list[Scene]:
    path = labels_file(source)
    labels = checked(_Labels, read_values(path, MAX_LABEL_BYTES), path)
    faces = defaultdict(list)
    for annotation in labels.annotations:
        faces[str(annotation.image_id)].append(annotation)
    scenes = []
    for image in track(labels.images, "Reading scenes"):
        picture, span = read_photo(path.parent / image.file_name.replace("\\", "/"))
        boxes = np.array([face.bbox for face in faces[str(image.id)]]).reshape(-1, 4) / span
        points = np.array([face.keypoints for face in faces[str(image.id)]]).reshape(-1, 5, 3)
        landmarks = np.where(points[..., 2:] > 0, points[..., :2] / span, np.nan)
        scene = Scene(to_grey(picture), boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:], landmarks)
        scenes.append(scene.resized(min(1, MAX_SIDE_PX / max(picture.shape))))
    if not any(len(scene.marked) for scene in scenes):
        raise InputError(f"{path} has no face with five keypoints. Label eyes, nose and mouth.")
    return scenes
