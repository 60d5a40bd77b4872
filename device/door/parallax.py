"""Tell a turning head from a turning picture.

When something turns, each point slides sideways by how far it sticks out. Paper can bend and
fold, but it stays straight along some line through every point. A nose sticks out along every
line. Landmarks alone cannot show this, because the network expects a head and imagines one.
"""

from __future__ import annotations

import cv2
import numpy as np

from facelatch.device.door.sighting import Sighting
from facelatch.device.quality import EYE_DISTANCE_PX, to_template
from facelatch.models.align import CROP_SIZE, TEMPLATE, moved, similarity
from facelatch.models.arrays import Floats, Pixels

REACH_PX = 20  # from the nose to the cheeks, the lips and the bridge
_ANGLES = np.linspace(0, np.pi, 12, endpoint=False)
LINES = REACH_PX * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
GRID = np.dstack(np.meshgrid(range(CROP_SIZE), range(CROP_SIZE))).astype(np.float32)
# Each half of the face, cut eight ways, since a fold can hide any one half of a picture.
_FROM_MIDDLE = (GRID - (56, 71)) / (27, 31)
HALVES = [
    (np.linalg.norm(_FROM_MIDDLE, axis=-1) < 1.15) & (_FROM_MIDDLE @ (np.cos(to), np.sin(to)) > 0)
    for to in np.linspace(0, 2 * np.pi, 8, endpoint=False)
]
# A head shows new sides and shadows as it turns, so it never matches itself this well.
PICTURE_MATCH = 0.96
# A head shows its depth well before it looks this much narrower. Paper has to go further.
NARROWEST = 0.75
FAR_TURN = 0.33  # beyond this a head narrows too, and its two views may be too unlike to compare
WHOLE_FACE_LOGIT = 5.0  # on a mangled face the landmarks go astray, and the flow with them
SOLID_RELIEF_PX = 0.55


def is_foreshortened(rest: Sighting, turned: Sighting) -> bool:
    """Narrower than a head would be, with its nose turned only this far."""
    beyond = max(abs(turned.quality.turn - rest.quality.turn) - FAR_TURN, 0)
    return _slenderness(turned) < (NARROWEST - beyond) * _slenderness(rest)


def relief_px(rest: Sighting, turned: Sighting) -> float:
    """How much further the nose slid than its surroundings, along the line where that is least."""
    if turned.face.sureness < WHOLE_FACE_LOGIT or is_foreshortened(rest, turned):
        return 0.0
    (before, nose), (after, turned_nose) = _texture(rest), _texture(turned)
    slide = turned_nose[0] - nose[0]
    # The search starts from a sheet that is creased through the nose, which has no relief.
    flow: Floats = np.zeros_like(GRID)
    flow[..., 0] = (
        0.6 * slide * np.maximum(1 - abs(GRID[..., 0] - nose[0]) / (EYE_DISTANCE_PX / 2), -1)
    )
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchSize(12)
    flow = search.calc(before, after, flow)

    undone = cv2.remap(after, GRID + cv2.GaussianBlur(flow, (0, 0), 2), None, cv2.INTER_LINEAR)
    if max(np.corrcoef(before[half], undone[half])[0, 1] for half in HALVES) > PICTURE_MATCH:
        return 0.0
    sideways = cv2.blur(flow[..., 0] * np.sign(slide), (7, 7))

    def at(points: Floats) -> Floats:
        columns, rows = np.rint(points).clip(0, CROP_SIZE - 1).astype(int).T
        return np.asarray(sideways[rows, columns])

    return float((at(nose) - (at(nose + LINES) + at(nose - LINES)) / 2).min())


def _slenderness(seen: Sighting) -> float:
    left_eye, right_eye, _, left_mouth, right_mouth = seen.face.landmarks
    height = np.linalg.norm(left_mouth + right_mouth - left_eye - right_eye)
    return float(np.linalg.norm(right_eye - left_eye) / max(float(height), 1e-6))


def _texture(seen: Sighting) -> tuple[Pixels, Floats]:
    """The face's detail without its lighting, stretched to the template, and the nose in it."""
    landmarks = moved(seen.face.landmarks, similarity(seen.face.landmarks, TEMPLATE))
    matrix, size = to_template(landmarks), (CROP_SIZE, CROP_SIZE)
    face = cv2.warpAffine(seen.crop, matrix, size, borderMode=cv2.BORDER_REPLICATE).astype(
        np.float32
    )
    detail = cv2.GaussianBlur(face, (0, 0), 0.8) - cv2.GaussianBlur(face, (0, 0), 5)
    even = detail / (np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 7)) + 2)
    return (128 + 45 * even).clip(0, 255).astype(np.uint8), moved(landmarks[2], matrix)
