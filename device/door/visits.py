"""Sort sightings into visits, and say once for each who it is."""

from __future__ import annotations

import itertools
from dataclasses import replace

from facelatch.device.door.events import Event, Kind
from facelatch.device.door.sighting import Sighting, within
from facelatch.device.door.visit import CHANCES_A_GLANCE, CHANCES_A_LOOK, Visit, is_usable
from facelatch.device.matching import Matcher
from facelatch.models.thresholds import Thresholds

# How often two different people may pass for one, in each of two uses. Neither gives a name.
SAME_TRACK_RATE = 1e-3
SAME_VISITOR_RATE = 1e-2


def event_for(visit: Visit, kind: Kind, now: float) -> Event:
    return Event(kind, now, visit.name, visit.number, match=visit.match, sighting=visit.best)


def _ask_gallery(visit: Visit, now: float, matcher: Matcher) -> bool:
    """Whether that has just named the visit."""
    if (embedding := visit.take_look(now)) is not None:
        visit.match = matcher.match(embedding, CHANCES_A_LOOK)
    elif (embedding := visit.take_glance(now)) is not None:
        match = matcher.match(embedding, CHANCES_A_GLANCE)
        if match.person:
            visit.match, visit.likeness = match, embedding
    return embedding is not None and visit.person_id is not None


class Visits:
    def __init__(self, thresholds: Thresholds) -> None:
        self.open: list[Visit] = []
        self._numbers = itertools.count(1)
        self._same_track = thresholds.distance(SAME_TRACK_RATE)
        self._same_visitor = thresholds.distance(SAME_VISITOR_RATE)

    def of_track(self, track: int) -> Visit | None:
        return next((visit for visit in self.open if visit.track == track), None)

    def end_absent(self, now: float, gap_s: float) -> list[Event]:
        ended = [visit for visit in self.open if now - visit.seen_at > gap_s]
        events = [event for visit in ended for event in self._announce_stranger(visit, now)]
        self.open = [visit for visit in self.open if visit not in ended]
        return events

    def observe(self, now: float, sightings: list[Sighting], matcher: Matcher) -> list[Event]:
        in_view = {seen.track for seen in sightings}
        self._follow_gallery(matcher)
        events = []
        for seen in sightings:
            visit = self._visit_for(now, seen)
            visit.observe(now, seen)
            if visit.likeness is None:
                visit = self._rejoin_stranger(visit, in_view)
            if _ask_gallery(visit, now, matcher):
                events += self._announce_person(visit, now, in_view)
            if visit.is_stranger(now):
                events += self._announce_stranger(visit, now)
            if not visit.person_id and (earlier := self._named_lookalike(visit, in_view)):
                earlier.seen_at = now
        return events

    def _follow_gallery(self, matcher: Matcher) -> None:
        """A removal, a new name or a change of access counts at once, even in mid-visit."""
        for visit in self.open:
            if visit.match and visit.person_id:
                person = matcher.people.get(visit.person_id)
                if not person or visit.match.reference not in (None, *person.references):
                    visit.track, visit.settled = None, True
                    visit.match = replace(visit.match, person=None)
                elif person is not visit.match.person:
                    visit.match = replace(visit.match, person=person)

    def _visit_for(self, now: float, seen: Sighting) -> Visit:
        visit = self.of_track(seen.track)
        if visit and seen.embedding is not None and is_usable(seen):
            # A named face must stay the face that matched. Any other need only change smoothly.
            latest = visit.samples[-1].embedding if visit.samples and not visit.person_id else None
            known = [e for e in (visit.likeness, latest) if e is not None]
            if known and not any(within(self._same_track, seen.embedding, e) for e in known):
                visit.track, visit = None, None
        if not visit:
            there = (v for v in self.open if v.seen_at < now and v.face.collides(seen.face))
            known_one = next(
                filter(None, (v if v.person_id else v.in_place_of for v in there)), None
            )
            visit = Visit(next(self._numbers), seen.track, now, seen.face, known_one)
            self.open.append(visit)
        return visit

    def _rejoin_stranger(self, visit: Visit, in_view: set[int]) -> Visit:
        """A stranger who looks away and back gets no new event, and no new looks."""
        embedding = visit.mean_embedding()
        for other in self.open:
            absent = other.track not in in_view and not other.person_id
            if absent and within(self._same_track, embedding, other.likeness):
                return self._merge(visit, other)
        return visit

    def _named_lookalike(self, visit: Visit, in_view: set[int]) -> Visit | None:
        """The known visitor of whom this is probably just a poor view."""
        for other in self.open:
            absent = other.track not in in_view and other.person_id
            follows = other is visit.in_place_of and not visit.was_seen_clearly
            if absent and (follows or within(self._same_visitor, visit.likeness, other.likeness)):
                return other
        return None

    def _merge(self, visit: Visit, earlier: Visit) -> Visit:
        earlier.track, earlier.seen_at, earlier.samples = visit.track, visit.seen_at, visit.samples
        earlier.face = visit.face
        self.open.remove(visit)
        return earlier

    def _announce_person(self, visit: Visit, now: float, in_view: set[int]) -> list[Event]:
        visit.in_place_of = None
        for other in self.open:
            if other is not visit and other.person_id == visit.person_id:
                if other.track in in_view:  # one person twice: a reflection, or their photo
                    visit.announced = visit.settled = True
                else:
                    other.match, other.likeness = visit.match, visit.likeness
                    self._merge(visit, other)
                return []
        visit.announced = True
        return [event_for(visit, "recognised", now)]

    def _announce_stranger(self, visit: Visit, now: float) -> list[Event]:
        if visit.announced or not visit.match:
            return []
        if self._named_lookalike(visit, set()):
            return []
        visit.announced = True
        return [event_for(visit, "unknown", now)]
