"""Made-up sightings, for testing decisions without pictures."""

import numpy as np

from facelatch.device.door.sighting import Sighting
from facelatch.device.quality import Pose, Quality
from facelatch.models.detection import Detection

NAMES = ["allowed", "by day", "announced", "stranger"]
FACES = dict(zip(NAMES, np.eye(4, dtype=np.float32), strict=True))
FACE = Detection((100, 100, 220, 250), np.zeros((5, 2)))
FRAME = np.zeros((480, 640, 3), np.uint8)
TURN = {"left": 0.25, "right": -0.25}


def crop_of(who):
    return np.full((112, 112), NAMES.index(who), np.uint8)


def embed(crop):
    return FACES[NAMES[crop[0, 0]]]


def seen(turn=0.0, who="allowed", track=1, solid=True):
    sighting = Sighting(track, FACE, Pose(150, turn, 0), FRAME, FACES[who])
    sighting.crop, sighting.quality = crop_of(who), Quality(150, turn, 0, 150, 0.25)
    sighting.solid = solid
    return sighting
