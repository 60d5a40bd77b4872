"""One person's stay at the door, and when to ask the gallery who they are."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from facelatch.device.door.sighting import Sighting
from facelatch.device.gallery import Person
from facelatch.device.matching import Match
from facelatch.models.arrays import Floats
from facelatch.models.detection import Detection
from facelatch.models.reader import unit

# Each look is a chance for a stranger, so their number is fixed and the threshold pays for it.
LOOKS = 4
# Between and after the looks come glances, which catch only a very close match. All of them
# together get one look's share of the false-accept rate.
GLANCES = 100
CHANCES_A_LOOK = LOOKS + 1
CHANCES_A_GLANCE = CHANCES_A_LOOK * GLANCES
UNCLEAR_LOOKS = 2  # the rest are saved for when the visitor is near, lit and facing the camera
FRAMES_A_LOOK = 3
SAMPLE_EVERY_S = 0.05
LOOK_EVERY_S = 0.25
RECHECK_EVERY_S = 0.5
NAMED_RECHECK_EVERY_S = 1.0  # no unlock rests on it: the challenge checks each turn's face itself
UNKNOWN_AFTER_S = 4.0
BETTER = 1.3
USABLE_TURN = 0.45
STEADY_S, STEADY_TURN, STEADY_GROWTH = 0.2, 0.06, 1.12
FACING_TURN = 0.24
CHALLENGE_HEIGHT_PX = 60  # a smaller face shows too little parallax


def is_usable(seen: Sighting) -> bool:
    return seen.pose.nameable and abs(seen.pose.turn) <= USABLE_TURN


@dataclass(eq=False)
class Visit:
    number: int
    track: int | None
    seen_at: float
    face: Detection
    in_place_of: Visit | None = None  # the known visitor who was just where this one appeared
    match: Match | None = None
    likeness: Floats | None = None  # the mean embedding at the last look
    best: Sighting | None = None
    announced: bool = False
    tries: int = 0
    settled: bool = False  # it has had its unlock, or may have none
    told_to_wait: bool = False
    checked_at: float = -math.inf
    samples: deque[Sighting] = field(default_factory=lambda: deque(maxlen=FRAMES_A_LOOK))
    _looks: list[tuple[float, bool, float]] = field(default_factory=list)  # time, clear, merit
    _glances: int = 0
    _glanced_at: float = -math.inf
    _recent: deque[tuple[float, float, float]] = field(default_factory=lambda: deque(maxlen=60))

    @property
    def person(self) -> Person | None:
        return self.match.person if self.match else None

    @property
    def person_id(self) -> str | None:
        return self.person.id if self.person else None

    @property
    def name(self) -> str | None:
        return self.person.name if self.person else None

    @property
    def was_seen_clearly(self) -> bool:
        return sum(was_clear for _, was_clear, _ in self._looks) >= 2

    def wants_embedding(self, now: float) -> bool:
        if not self.announced and not self.person_id:
            return now - self.checked_at >= SAMPLE_EVERY_S
        every_s = NAMED_RECHECK_EVERY_S if self.person_id else RECHECK_EVERY_S
        return now - self.checked_at >= every_s

    def observe(self, now: float, seen: Sighting) -> None:
        self.seen_at, self.face = now, seen.face
        self._recent.append((now, seen.pose.turn, seen.pose.height_px))
        if seen.embedding is not None and is_usable(seen):
            self.checked_at = now
            self.samples.append(seen)
            if not self.best or seen.quality.merit > self.best.quality.merit:
                self.best = seen

    def mean_embedding(self) -> Floats | None:
        if len(self.samples) < FRAMES_A_LOOK:
            return None
        return unit(np.sum([s.embedding for s in self.samples if s.embedding is not None], 0))

    def take_look(self, now: float) -> Floats | None:
        """The embedding to ask about, if a look is left and this moment is worth it."""
        if self.person or len(self._looks) == LOOKS or (embedding := self.mean_embedding()) is None:
            return None
        clear = all(seen.quality.flaw is None for seen in self.samples)
        merit = min(seen.quality.merit for seen in self.samples)
        if self._looks:
            better = merit >= BETTER * max(earlier for _, _, earlier in self._looks)
            worth_it = (
                better or not self.was_seen_clearly
                if clear
                else better and len(self._looks) < UNCLEAR_LOOKS
            )
            if not worth_it or now - self._looks[-1][0] < LOOK_EVERY_S:
                return None
        self._looks.append((now, clear, merit))
        self.likeness = embedding
        self.samples.clear()
        return embedding

    def take_glance(self, now: float) -> Floats | None:
        due = now - self._glanced_at >= LOOK_EVERY_S and self.checked_at > self._glanced_at
        if self.person_id or not due or self._glances == GLANCES:
            return None
        if (embedding := self.mean_embedding()) is not None:
            self._glances, self._glanced_at = self._glances + 1, now
        return embedding

    def is_stranger(self, now: float) -> bool:
        """Whether it is time to say so. A much better view can still name them afterwards."""
        if self.person_id or not self._looks:
            return False
        return self.was_seen_clearly or now - self._looks[0][0] >= UNKNOWN_AFTER_S

    def is_waiting_at_door(self, now: float, seen: Sighting) -> bool:
        """Close, facing the camera and still, so that someone who walks up does not fail."""
        start = max((at for at, _, _ in self._recent if at <= now - STEADY_S + 1e-6), default=None)
        if start is None or not seen.close or seen.pose.height_px < CHALLENGE_HEIGHT_PX:
            return False
        _, turns, heights = zip(*(pose for pose in self._recent if pose[0] >= start), strict=True)
        steady = max(turns) - min(turns) <= STEADY_TURN and max(heights) <= STEADY_GROWTH * min(
            heights
        )
        return bool(steady) and abs(seen.pose.turn) <= FACING_TURN
