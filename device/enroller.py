"""What the capture button does."""

from __future__ import annotations

import math
from dataclasses import replace

from facelatch.device.access import Access, clean_name
from facelatch.device.door.capture import Capture
from facelatch.device.door.events import Event
from facelatch.device.door.sighting import Sighting
from facelatch.device.door.visit import CHANCES_A_LOOK, Visit
from facelatch.device.door.visits import Visits, event_for
from facelatch.device.gallery import Entry
from facelatch.device.matching import Match
from facelatch.device.verifier import Verifier
from facelatch.models.errors import InputError

CONFIRM_S = 30.0


class Enroller:
    def __init__(self, verifier: Verifier, visits: Visits) -> None:
        self._verifier, self._visits = verifier, visits
        self._capture: Capture | None = None
        self._name: str | None = None
        self._unconfirmed: tuple[str, float] | None = None  # whom a press would confirm, until when

    @property
    def armed(self) -> bool:
        return self._capture is not None

    @property
    def awaiting_confirmation(self) -> str | None:
        """The id of the person whom a press would confirm."""
        unconfirmed = self._unconfirmed
        return unconfirmed[0] if unconfirmed else None

    def press(self, now: float) -> Event:
        """Confirms the person who was just captured; at any other time, arms the camera."""
        unconfirmed, self._unconfirmed = self._unconfirmed, None
        if unconfirmed and now <= unconfirmed[1]:
            try:
                person = self._verifier.gallery.confirm(unconfirmed[0])
            except InputError as error:
                return Event("capture_failed", now, reason=str(error))
            if person.access.right == "unlock":
                return Event("confirmed", now, person.name)
        return self.arm(now, self._name)

    def arm(self, now: float, name: str | None = None) -> Event:
        """A name is the owner's word, so that person needs no confirmation."""
        self._name = None if name is None else clean_name(name)
        self._capture, self._unconfirmed = Capture(now), None
        return Event("armed", now, self._name)

    def disarm(self, now: float, reason: str | None = None) -> list[Event]:
        capture, self._capture, self._name = self._capture, None, None
        return [Event("capture_failed", now, reason=reason or capture.obstacle)] if capture else []

    def step(self, now: float, sightings: list[Sighting]) -> list[Event]:
        if self._unconfirmed and now > self._unconfirmed[1]:
            self._unconfirmed = None
        if not self._capture or now > self._capture.deadline:
            return self.disarm(now)
        chosen = self._capture.step(now, sightings, self._visits)
        if not chosen:
            return []
        try:
            event = self._store(now, *chosen)
        except InputError as error:
            return self.disarm(now, str(error))
        self.disarm(now)
        return [event]

    def _store(self, now: float, visit: Visit, seen: Sighting) -> Event:
        gallery, embedding = self._verifier.gallery, seen.embedding
        assert embedding is not None  # while armed, the service embeds every face large enough
        match = self._verifier.matcher().match(embedding, CHANCES_A_LOOK)
        # A frame that missed narrowly, in a visit that was named, is still that person's.
        known = match.person or visit.person
        if known and self._name and known.name.casefold() != self._name.casefold():
            raise InputError(f"that is {known.name}. Rename them, if the name is wrong.")
        if known:
            person = gallery.add_reference(known.id, seen.crop)
        elif match.tied and not self._name:
            raise InputError("the face is like two people at once. Enroll it by name.")
        else:
            access = Access(right="unlock" if self._name else "unconfirmed")
            (person,) = gallery.add([Entry(self._name, [seen.crop], access)])
        if self._name:
            person = gallery.confirm(person.id)
        if not visit.person_id:  # the door knows them from their next visit on
            visit.match, visit.likeness = Match(person, math.inf, match.threshold), embedding
            visit.announced = visit.settled = True
        reason = "added a reference" if known else None
        if person.access.right == "unconfirmed":
            self._unconfirmed = person.id, now + CONFIRM_S
            reason = f"press again within {CONFIRM_S:.0f} s to let them unlock"
        event = event_for(visit, "enrolled", now)
        return replace(event, name=person.name, reason=reason, sighting=seen)
