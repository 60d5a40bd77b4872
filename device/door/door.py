"""Decide when to unlock. Only a passed challenge by an allowed person gives `unlock`."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from functools import partial
from random import Random

from facelatch.device.door.challenge import Challenge, Verdict, draw_plan
from facelatch.device.door.events import Event, Side
from facelatch.device.door.lockout import Lockout
from facelatch.device.door.sighting import Sighting
from facelatch.device.door.visit import Visit, is_usable
from facelatch.device.door.visits import Visits, event_for
from facelatch.device.matching import Matcher
from facelatch.device.settings import DoorSettings
from facelatch.models.thresholds import Thresholds

TRIES_A_VISIT = 3
SAME_FACE_RATE = 3e-3  # how often someone else's turned head may pass for the face that matched
_person_lockout = partial(Lockout, longest_wait_s=900, memory_s=86_400)
# Short, because strangers must not be able to keep a resident out.
_stranger_lockout = partial(Lockout, longest_wait_s=20, memory_s=300, free_failures=5)


class Door:
    def __init__(self, settings: DoorSettings, thresholds: Thresholds, random: Random) -> None:
        self.settings = settings
        self.visits = Visits(thresholds)
        self._random, self._same_face = random, thresholds.distance(SAME_FACE_RATE)
        self._failures: dict[str | None, Lockout] = defaultdict(_person_lockout)
        self._strangers = _stranger_lockout()
        self._trial: tuple[Visit, Challenge] | None = None

    @property
    def prompt(self) -> Side | None:
        return self._trial[1].prompt if self._trial else None

    def is_challenging(self, track: int) -> bool:
        return self._trial is not None and self._trial[1].track == track

    def wants_embedding(self, now: float, seen: Sighting) -> bool:
        if self._trial and self.is_challenging(seen.track):
            return self._trial[1].wants_embedding(seen.pose)
        visit = self.visits.of_track(seen.track)
        return is_usable(seen) and (not visit or visit.wants_embedding(now))

    def step(
        self,
        now: float,
        local_time: datetime | None,
        sightings: list[Sighting],
        matcher: Matcher,
        capturing: bool = False,
    ) -> list[Event]:
        """`now` never runs backwards. `local_time` may jump, and is None while it is unknown."""
        events = self.visits.end_absent(now, self.settings.visit_gap_s)
        events += self.visits.observe(now, sightings, matcher)
        for index, event in enumerate(events):
            if event.event == "recognised" and event.match and event.match.person:
                events[index] = replace(event, reason=event.match.person.access.refusal(local_time))
            elif event.sighting and event.sighting.close:
                self._strangers.fail(now)
        for seen in sightings:
            if not self._trial and not capturing:
                events += self._offer_challenge(now, local_time, seen)
        return events + self._continue_challenge(now, local_time, sightings)

    def finish(self, now: float) -> list[Event]:
        """The footage has ended, and so has every visit."""
        self._trial = None
        return self.visits.end_absent(now, -math.inf)

    def _offer_challenge(
        self, now: float, local_time: datetime | None, seen: Sighting
    ) -> list[Event]:
        visit = self.visits.of_track(seen.track)
        if not visit or visit.settled or not _is_allowed(visit, local_time):
            return []
        lockout = self._failures[visit.person_id]
        if wait_s := max(lockout.wait_s(now), self._strangers.wait_s(now)):
            told, visit.told_to_wait = visit.told_to_wait, True
            return [] if told else [replace(event_for(visit, "wait", now), wait_s=wait_s)]
        if visit.is_waiting_at_door(now, seen):
            # More turns after failures keep patience from adding up to a way in.
            plan = draw_plan(self._random, min(2 + lockout.failures(now) // 2, 4))
            answer_s = self.settings.answer_s
            challenge = Challenge(now, plan, answer_s, seen, visit.likeness, self._same_face)
            self._trial = visit, challenge
        return []

    def _continue_challenge(
        self, now: float, local_time: datetime | None, sightings: list[Sighting]
    ) -> list[Event]:
        if not self._trial:
            return []
        visit, challenge = self._trial
        if not _is_allowed(visit, local_time):
            self._trial = None
            return []
        seen = next((seen for seen in sightings if seen.track == challenge.track), None)
        if seen:  # a turned face may lose its visit, which must stay open to follow the gallery
            visit.seen_at = now
        result = challenge.step(now, seen)
        if not isinstance(result, Verdict):
            return [replace(event_for(visit, "challenge", now), side=result)] if result else []
        self._trial = None
        if not result.failure:
            visit.settled, self._strangers = True, _stranger_lockout()
            del self._failures[visit.person_id]
            return [replace(event_for(visit, "unlock", now), live=True)]
        self._failures[visit.person_id].fail(now)
        visit.tries += 1
        visit.settled, visit.told_to_wait = visit.tries >= TRIES_A_VISIT, True
        wait_s = self._failures[visit.person_id].wait_s(now)
        return [replace(event_for(visit, "spoof", now), reason=result.failure, wait_s=wait_s)]


def _is_allowed(visit: Visit, local_time: datetime | None) -> bool:
    return visit.person is not None and visit.person.access.refusal(local_time) is None
