"""Values that were stored for each face: a teacher's embeddings, or landmarks."""

from __future__ import annotations

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from facelatch.models.arrays import Floats
from facelatch.models.errors import InputError
from facelatch.train.faces import Faces


def stored_for(faces: Faces, path: Path, name: str) -> Floats:
    """The array `name` from an .npz whose `paths` say whose each row is."""
    try:
        with np.load(path) as stored:
            rows = {str(face): row for row, face in enumerate(stored["paths"])}
            values: Floats = stored[name]
    except (OSError, KeyError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(
            f"{path} cannot be used ({error}). Give an .npz with `paths` and `{name}`."
        ) from error
    if missing := [face for face in faces.listing.names if face not in rows]:
        raise InputError(
            f"{path} lacks {len(missing)} of the faces, such as {missing[0]}. "
            f"Its paths must be relative to {faces.listing.root}."
        )
    return values[[rows[face] for face in faces.listing.names]]
