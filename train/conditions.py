"""What a doorway's bad light, blur and distance cost, for someone enrolled from a good photo."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from facelatch.models.align import warp
from facelatch.models.arrays import Flags, Floats, Pixels
from facelatch.models.pictures import read_photo, to_grey
from facelatch.models.reader import FaceReader
from facelatch.train.augment import placing
from facelatch.train.listing import Listing
from facelatch.train.metrics import Roc
from facelatch.train.one_shot import a_few_each
from facelatch.train.progress import track

MAX_PHOTOS, PHOTOS_EACH = 1000, 4
FALSE_ACCEPT_RATE = 1e-3
SIDE, FACE_HEIGHT_PX = 224, 110  # each photo is first cut to this, so that its own size is no help
MIDDLE = np.full(2, SIDE / 2)
AS_TAKEN = "as taken"


def _lit(grey: Pixels, gain: float, veil: float) -> Pixels:
    noise = np.random.default_rng(int(grey.sum())).normal(0, 2, grey.shape)
    return np.asarray((grey * gain + veil + noise).clip(0, 255), np.uint8)


def _compressed(grey: Pixels) -> Pixels:
    content = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 15])[1]
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE))


CONDITIONS: dict[str, Callable[[Pixels], Pixels]] = {
    AS_TAKEN: lambda grey: grey,
    "dark": lambda grey: _lit(grey, 0.15, 0),
    "backlit": lambda grey: _lit(grey, 0.3, 110),
    "moving": lambda grey: cv2.blur(grey, (7, 1)),
    "far": lambda grey: cv2.resize(grey, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA),
    "compressed": _compressed,
    "tilted": lambda grey: warp(grey, placing(MIDDLE, MIDDLE, 1, 30), SIDE, cv2.BORDER_REPLICATE),
}


@dataclass(frozen=True)
class UnderCondition:
    found: float
    accepted: float  # of true pairs, at FALSE_ACCEPT_RATE; a missed face is rejected
    true_pairs: int


def by_condition(reader: FaceReader, listing: Listing) -> dict[str, UnderCondition]:
    """Each photo as taken, against each other photo under the condition."""
    rows = a_few_each(np.arange(len(listing)), listing.person, PHOTOS_EACH)[:MAX_PHOTOS]
    shape = (len(rows), reader.bundle.manifest.embedding_size)
    embeddings = {name: np.full(shape, np.nan, np.float32) for name in CONDITIONS}
    paths = list(listing.paths(rows))
    for at in track(range(len(rows)), "Trying conditions"):
        scene = _scene(reader, to_grey(read_photo(paths[at])[0]))
        for name, spoil in CONDITIONS.items():
            if scene is not None and (seen := reader.read_main_face(spoil(scene))):
                embeddings[name][at] = seen.embedding
    person = listing.person[rows]
    return {
        name: _against(embeddings[AS_TAKEN], probes, person[:, None] == person)
        for name, probes in embeddings.items()
    }


def _scene(reader: FaceReader, photo: Pixels) -> Pixels | None:
    if not (face := reader.main_face(photo)):
        return None
    matrix = placing(face.landmarks.mean(0), MIDDLE, FACE_HEIGHT_PX / face.height, 0)
    return warp(photo, matrix, SIDE, cv2.BORDER_REPLICATE)


def _against(references: Floats, probes: Floats, same: Flags) -> UnderCondition:
    distances = np.sqrt(np.maximum(2 - 2 * references @ probes.T, 0))
    others = ~np.eye(len(same), dtype=bool)
    roc = Roc.of_pairs(distances[others], same[others])
    found = float(np.isfinite(probes[:, 0]).mean())
    return UnderCondition(found, roc.accept_rate(FALSE_ACCEPT_RATE), roc.true_pairs)
