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
from facelatch.models.finder import IN_EMPTY_FRAMES, IN_FRAMES, Search
from facelatch.models.pictures import to_grey

SEARCH_MOVING_S = 0.09  # between searches while something moves and no face is known
SEARCH_TRACKING_S = 0.25  # so that a second visitor is named within half a second
SEARCH_STILL_S = (1.0, 30.0)  # for a missed face: the first wait, which doubles, and the last
COAST_S = 0.45  # a face that is unseen for longer gets a new track
SLOWEST_S = 1.1  # between frames; more is a break in the footage
SAME_TRACK_OVERLAP = 0.2
FRESH_BOX_OVERLAP = 0.6
THUMBNAIL = (128, 48)  # sampled at this size, then averaged down twice against sensor noise
MOTION_LEVELS = 7


class Tracker:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._numbers = itertools.count(1)
        self._tracks: dict[int, tuple[float, Detection]] = {}
        self._searched_at = self._frame_at = -math.inf
        self._searched: Pixels | None = None
        self._still_s = SEARCH_STILL_S[0]

    def step(self, now: float, frame_bgr: Pixels) -> dict[int, Detection]:
        """Each track's face in this frame."""
        # A slow camera's last frame still counts as recent.
        oldest = (
            now - COAST_S
            if now - self._frame_at > SLOWEST_S
            else min(now - COAST_S, self._frame_at)
        )
        self._tracks = {n: track for n, track in self._tracks.items() if track[0] >= oldest}
        self._frame_at = now
        search = self._due_search(now, frame_bgr)
        faces: dict[int, Detection] = {}
        for number, (_, last) in self._tracks.items():
            face = self._detector.refine(frame_bgr, last)
            if face and not any(map(face.collides, faces.values())):
                faces[number] = face
        if search or len(faces) < len(self._tracks):
            self._search(frame_bgr, faces, search or IN_FRAMES)
        self._tracks.update({number: (now, face) for number, face in faces.items()})
        return faces

    def _due_search(self, now: float, frame_bgr: Pixels) -> Search | None:
        waited_s = now - self._searched_at
        if waited_s < (SEARCH_TRACKING_S if self._tracks else SEARCH_MOVING_S):
            return None
        thumbnail = halved(halved(to_grey(cv2.resize(frame_bgr, THUMBNAIL))))
        if self._has_moved(thumbnail):
            search, self._still_s = IN_FRAMES, SEARCH_STILL_S[0]
        elif waited_s < self._still_s:
            return None
        else:  # the same search would miss the same face
            search, self._still_s = IN_EMPTY_FRAMES, min(2 * self._still_s, SEARCH_STILL_S[1])
        self._searched, self._searched_at = thumbnail, now
        return search

    def _has_moved(self, thumbnail: Pixels) -> bool:
        """Since the last search, so that slow creeping adds up."""
        if self._searched is None:
            return True
        # In the dark a face changes few levels, so the bar falls with the light.
        bar = min(MOTION_LEVELS, 2 + cv2.norm(thumbnail, cv2.NORM_INF) // 16)
        return cv2.norm(thumbnail, self._searched, cv2.NORM_INF) >= bar

    def _search(self, frame_bgr: Pixels, faces: dict[int, Detection], search: Search) -> None:
        for proposal in self._detector.propose(frame_bgr, search):
            if (number := _overlapping(proposal, faces, FRESH_BOX_OVERLAP)) is not None:
                faces[number] = replace(faces[number], box=proposal.box)  # or its errors add up
            if any(map(proposal.collides, faces.values())):
                continue
            face = self._detector.refine(frame_bgr, proposal)
            if face and not any(map(face.collides, faces.values())):
                lost = {n: last for n, (_, last) in self._tracks.items() if n not in faces}
                faces[_overlapping(face, lost, SAME_TRACK_OVERLAP) or next(self._numbers)] = face


def _overlapping(face: Detection, others: dict[int, Detection], least: float) -> int | None:
    shares = [(overlap(face.box, other.box), number) for number, other in others.items()]
    share, number = max(shares, default=(0.0, 0))
    return number if share >= least else None
