"""Tell a turning head from a turning picture.

When something turns, each point slides sideways by how far it sticks out. Paper can bend and
fold, but it stays straight along some line through every point. A nose sticks out along every
line. Landmarks alone cannot show this, because the network expects a head and imagines one.
"""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from facelatch.device.door.sighting import Sighting
from facelatch.device.quality import EYE_DISTANCE_PX, to_template
from facelatch.models.align import TEMPLATE, moved, similarity
from facelatch.models.arrays import Floats, Pixels

REACH_PX = 20  # from the nose to the cheeks, the lips and the bridge
_ANGLES = np.linspace(0, np.pi, 12, endpoint=False)
LINES = REACH_PX * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
SIDE, CORNER = 80, np.array([16, 32])  # the square of the crop that is compared: brows to chin
GRID = np.dstack(np.meshgrid(range(SIDE), range(SIDE))).astype(np.float32)
# Each half of the face, cut eight ways, since a fold can hide any one half of a picture.
_FROM_MIDDLE = ((GRID + CORNER - (56, 71)) / (27, 31)).reshape(-1, 2)
_CUTS = np.linspace(0, 2 * np.pi, 8, endpoint=False)
HALVES = (np.column_stack([np.cos(_CUTS), np.sin(_CUTS)]) @ _FROM_MIDDLE.T > 0) & (
    np.linalg.norm(_FROM_MIDDLE, axis=-1) < 1.15
)
HALF_MEANS = (HALVES / HALVES.sum(1, keepdims=True)).astype(np.float32)
# A head shows new sides and shadows as it turns, so it never matches itself this well.
PICTURE_MATCH = 0.96
# A head shows its depth well before it looks this much narrower. Paper has to go further.
NARROWEST = 0.75
FAR_TURN = 0.33  # beyond this a head narrows too, and its two views may be too unlike to compare
WHOLE_FACE_LOGIT = 5.0  # on a mangled face the landmarks go astray, and the flow with them
SOLID_RELIEF_PX = 0.55


def is_foreshortened(rest: Sighting, turned: Sighting) -> bool:
    """Narrower than a head would be, with its nose turned only this far."""
    beyond = max(abs(turned.pose.turn - rest.pose.turn) - FAR_TURN, 0)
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
    search.setPatchStride(4)
    search.setGradientDescentIterations(12)
    search.setVariationalRefinementIterations(2)
    flow = search.calc(before, after, flow)

    undone = cv2.remap(after, GRID + cv2.GaussianBlur(flow, (0, 0), 2), None, cv2.INTER_LINEAR)
    if _best_match(before, undone) > PICTURE_MATCH:
        return 0.0
    sideways = cv2.blur(flow[..., 0] * np.sign(slide), (7, 7))

    def at(points: Floats) -> Floats:
        columns, rows = np.rint(points).clip(0, SIDE - 1).astype(int).T
        return np.asarray(sideways[rows, columns])

    return float((at(nose) - (at(nose + LINES) + at(nose - LINES)) / 2).min())


def _slenderness(seen: Sighting) -> float:
    left_eye, right_eye, _, left_mouth, right_mouth = seen.face.landmarks
    height = np.linalg.norm(left_mouth + right_mouth - left_eye - right_eye)
    return float(np.linalg.norm(right_eye - left_eye) / max(float(height), 1e-6))


def _best_match(first: Pixels, second: Pixels) -> float:
    """The correlation in that half of the face where it is highest."""
    x, y = (picture.ravel().astype(np.float32) - 128 for picture in (first, second))
    mean_x, mean_y, xx, yy, xy = np.array([x, y, x * x, y * y, x * y]) @ HALF_MEANS.T
    spread = np.sqrt(abs((xx - mean_x**2) * (yy - mean_y**2)))
    return float(((xy - mean_x * mean_y + 1e-3) / (spread + 1e-3)).max())  # blank is a picture


@lru_cache(maxsize=2)  # the view at rest is compared with each turned one
def _texture(seen: Sighting) -> tuple[Pixels, Floats]:
    """The face's detail without its lighting, stretched to the template, and the nose in it."""
    landmarks = moved(seen.face.landmarks, similarity(seen.face.landmarks, TEMPLATE))
    matrix = to_template(landmarks)
    matrix[:, 2] -= CORNER
    cut = cv2.warpAffine(seen.crop, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    face = cut.astype(np.float32)
    detail = cv2.GaussianBlur(face, (0, 0), 0.8) - _widely_blurred(face, 5)
    even = detail / (np.sqrt(abs(_widely_blurred(detail * detail, 7))) + 2)
    return (128 + 45 * even).clip(0, 255).astype(np.uint8), moved(landmarks[2], matrix)


def _widely_blurred(values: Floats, sigma: float) -> Floats:
    """Two box filters come close to a Gaussian, and their cost does not grow with it."""
    box = (round(sigma * 6**0.5) | 1,) * 2
    return cv2.blur(cv2.blur(values, box), box)
