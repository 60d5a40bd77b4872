"""Ask for head turns to random sides at random moments.

Time is cut into slots as long as the time to answer. Each prompt comes after 0, 1 or 2 idle
slots, and a turn must start inside its prompt's slot. One performance therefore fits at most
one plan, and a recording passes no more often than one in as many plans as there are:
24 for two turns, and 216 for three.
"""

from __future__ import annotations

import itertools
import statistics
from dataclasses import dataclass
from random import Random
from typing import Literal

from facelatch.device.door.events import Side
from facelatch.device.door.parallax import FAR_TURN, SOLID_RELIEF_PX, is_foreshortened, relief_px
from facelatch.device.door.sighting import Sighting, within
from facelatch.device.quality import Pose
from facelatch.models.arrays import Floats

# Changes of the nose's offset from where it rested, in eye distances.
CENTRED, STARTED, TURNED = 0.065, 0.09, 0.16
SOLID_FRAMES = 2  # more frames for a solid head than against
FINISH_S = 1.5  # from the start of a turn until it has shown a solid head
RETURN_S = 3.0
UNSEEN_S = 0.6
PASSIVE_PASS = 0.5
FLAT = "the face moved like a picture"

Plan = list[tuple[int, Side]]  # each turn's idle slots and side


def draw_plan(random: Random, turns: int) -> Plan:
    idle = itertools.product(range(3), repeat=turns)
    # The first tries leave out the slowest plans, so that a resident is in within five seconds.
    slots = random.choice([plan for plan in idle if turns > 2 or sum(plan) <= 2])
    sides: tuple[Side, Side] = ("left", "right")
    return [(count, random.choice(sides)) for count in slots]


@dataclass(frozen=True)
class Verdict:
    failure: str | None


class Challenge:
    def __init__(
        self,
        now: float,
        plan: Plan,
        answer_s: float,
        rest: Sighting,
        likeness: Floats | None,
        limit: float,
    ) -> None:
        """A turn counts only if its face is within `limit` of `likeness`, the one that matched."""
        self.track = rest.track
        self._plan, self._answer_s = list(plan), answer_s
        self._rest, self._likeness, self._limit = rest, likeness, limit
        self._seen_at = now
        self._passive_scores: list[float] = []
        self._phase: Literal["idle", "prompted", "turning", "returning"] = "idle"
        self._deadline = now + plan[0][0] * answer_s
        self._shortfall, self._solid_frames = "", 0

    @property
    def prompt(self) -> Side | None:
        return self._plan[0][1] if self._phase in ("prompted", "turning") else None

    def wants_embedding(self, pose: Pose) -> bool:
        """Only for the views that can count: a full turn, and the return from it."""
        if self._phase == "returning":
            return self._toward(pose) <= CENTRED
        return self._phase != "idle" and self._toward(pose) >= TURNED

    def step(self, now: float, seen: Sighting | None) -> Side | Verdict | None:
        """A side to prompt for, the verdict, or None while it goes on."""
        if now - self._seen_at > UNSEEN_S:
            return Verdict("the face left the view")
        if self._phase != "idle" and now > self._deadline:
            return Verdict(self._shortfall)
        if not seen:
            return None
        self._seen_at = now
        if seen.passive_score is not None:
            self._passive_scores.append(seen.passive_score)
        toward = self._toward(seen.pose)
        if abs(toward) < TURNED and is_foreshortened(self._rest, seen):
            return Verdict(FLAT)  # at once, since paper that is turned further can fool the rest
        if self._phase == "idle":
            return self._idle(now, toward)
        if toward <= -STARTED:
            return Verdict("turned the wrong way")
        if self._phase == "returning":
            return self._returning(now, seen, toward)
        if self._phase == "prompted" and toward >= STARTED:
            self._phase, self._deadline = "turning", now + FINISH_S
            self._shortfall, self._solid_frames = "did not turn far enough", 0
        return self._turning(now, seen, toward) if toward >= TURNED else None

    def _toward(self, pose: Pose) -> float:
        return (pose.turn - self._rest.pose.turn) * (1 if self._plan[0][1] == "left" else -1)

    def _idle(self, now: float, toward: float) -> Side | Verdict | None:
        if abs(toward) >= STARTED:
            return Verdict("turned before the prompt")
        if now < self._deadline:
            return None
        # From when the prompt was due, not from this frame, so that slots never overlap.
        self._phase, self._deadline = "prompted", self._deadline + self._answer_s
        self._shortfall = "did not turn in time"
        return self._plan[0][1]

    def _turning(self, now: float, seen: Sighting, toward: float) -> Verdict | None:
        if not within(self._limit, seen.embedding, self._likeness):
            self._shortfall = "the face changed"
            return None
        self._shortfall = FLAT
        if relief_px(self._rest, seen) >= SOLID_RELIEF_PX:
            self._solid_frames += 1
        elif toward <= FAR_TURN:
            self._solid_frames = max(self._solid_frames - 1, -1)
        if self._solid_frames < SOLID_FRAMES:
            return None
        if len(self._plan) > 1:
            self._phase, self._deadline = "returning", now + RETURN_S
            self._shortfall = "did not turn back"
            return None
        looks_live = statistics.fmean(self._passive_scores or [1]) >= PASSIVE_PASS
        return Verdict(None if looks_live else "the passive check saw a picture")

    def _returning(self, now: float, seen: Sighting, toward: float) -> Side | Verdict | None:
        if toward > CENTRED or not within(self._limit, seen.embedding, self._likeness):
            return None
        del self._plan[0]
        self._phase, self._deadline = "idle", now + self._plan[0][0] * self._answer_s
        return self._idle(now, toward)
