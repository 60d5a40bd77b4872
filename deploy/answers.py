"""Known answers: what the workstation gets for a few photos, which the device must get too."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facelatch.models.arrays import Floats
from facelatch.models.errors import InputError
from facelatch.models.pictures import read_photo
from facelatch.models.reader import FaceReader

# Room for another runtime's rounding. A broken one lands near 1.4, as a stranger would.
TOLERANCE = 0.45


def _embedding(reader: FaceReader, photo: Path) -> Floats:
    if not (face := reader.read_main_face(read_photo(photo)[0])):
        raise InputError(
            f"The bundle finds no face in {photo.name}. Train its detector for longer."
        )
    return face.embedding


def known_answers(reader: FaceReader, photos: Sequence[Path]) -> dict[str, bytes]:
    """Files for a release: the photos, and `answers.json`."""
    named = {f"answers/{photo.name}": photo for photo in photos}
    answers = {name: _embedding(reader, photo).tolist() for name, photo in named.items()}
    files = {name: photo.read_bytes() for name, photo in named.items()}
    return files | {"answers.json": json.dumps(answers).encode()}


def check_answers(reader: FaceReader, answers: Path) -> None:
    for name, expected in json.loads(answers.read_bytes()).items():
        distance = float(np.linalg.norm(_embedding(reader, answers.parent / name) - expected))
        if not distance <= TOLERANCE:
            raise InputError(
                f"{reader.format} on {reader.provider} is {distance:.2f} away from the known "
                f"answer for {name}. Set another recognition.runtime in config.toml."
            )
