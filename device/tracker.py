"""Follow faces from frame to frame, and do next to nothing while the doorway is still."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

import cv2

from facelatch.models.align import halved
from facelatch.models.arrays import Pixels
from facelatch.models.detection import Detection, overlap
from facelatch.models.detector import Detector
from facelatch.models.pictures import to_grey
from facelatch.models.reader import IN_FRAMES

SEARCH_MOVING_S = 0.09  # between searches while something moves and no face is known
SEARCH_TRACKING_S = 0.25
SEARCH_STILL_S = 2.0  # in case a face crept in too slowly to count as motion
COAST_S = 0.45  # a face that is unseen for longer gets a new track
SLOWEST_S = 1.1  # between frames; more is a break in the footage
SAME_TRACK_OVERLAP = 0.2
THUMBNAIL = (128, 96)  # sampled at this size, then averaged down twice against sensor noise
MOTION_LEVELS = 7


class Tracker:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._numbers = itertools.count(1)
        self._tracks: dict[int, tuple[float, Detection]] = {}
        self._searched_at = self._frame_at = -math.inf
        self._searched: Pixels | None = None

    def step(self, now: float, frame_bgr: Pixels) -> tuple[Pixels | None, dict[int, Detection]]:
        """The grey frame, if it was needed, and each track's face in it."""
        # A slow camera's last frame still counts as recent.
        oldest = (
            now - COAST_S
            if now - self._frame_at > SLOWEST_S
            else min(now - COAST_S, self._frame_at)
        )
        self._tracks = {n: track for n, track in self._tracks.items() if track[0] >= oldest}
        self._frame_at = now
        search = self._is_search_due(now, frame_bgr)
        if not search and not self._tracks:
            return None, {}
        grey, faces = to_grey(frame_bgr), dict[int, Detection]()
        for number, (_, last) in self._tracks.items():
            face = self._detector.refine(grey, last)
            if face and not any(map(face.collides, faces.values())):
                faces[number] = face
        if search or len(faces) < len(self._tracks):
            self._search(grey, faces)
        self._tracks.update({number: (now, face) for number, face in faces.items()})
        return grey, faces

    def _is_search_due(self, now: float, frame_bgr: Pixels) -> bool:
        waited_s = now - self._searched_at
        if waited_s < (SEARCH_TRACKING_S if self._tracks else SEARCH_MOVING_S):
            return False
        thumbnail = halved(halved(to_grey(cv2.resize(frame_bgr, THUMBNAIL))))
        if self._searched is not None and waited_s < SEARCH_STILL_S:
            change = cv2.absdiff(thumbnail, self._searched)
            # In the dark a face changes few levels, so the bar falls with the light.
            if change.max() < min(MOTION_LEVELS, 2 + int(thumbnail.max()) // 16):
                return False
        self._searched, self._searched_at = thumbnail, now
        return True

    def _search(self, grey: Pixels, faces: dict[int, Detection]) -> None:
        for proposal in self._detector.propose(grey, IN_FRAMES):
            if (number := _overlapping(proposal, faces, 0.4)) is not None:
                faces[number] = replace(faces[number], box=proposal.box)  # tracking only shifts it
                continue
            face = self._detector.refine(grey, proposal)
            if face and not any(map(face.collides, faces.values())):
                lost = {n: last for n, (_, last) in self._tracks.items() if n not in faces}
                faces[_overlapping(face, lost, SAME_TRACK_OVERLAP) or next(self._numbers)] = face


def _overlapping(face: Detection, others: dict[int, Detection], least: float) -> int | None:
    shares = [(overlap(face.box, other.box), number) for number, other in others.items()]
    share, number = max(shares, default=(0.0, 0))
    return number if share >= least else None
