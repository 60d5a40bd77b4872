"""Write each visit to the log, as one entry that follows its events."""

from __future__ import annotations

import math

import cv2
import numpy as np

from facelatch.device.clock import Clock
from facelatch.device.door.events import Event
from facelatch.device.door.sighting import Sighting
from facelatch.device.gallery import encode
from facelatch.device.verifier import Verifier
from facelatch.device.visit_log import Outcome, Pictures, VisitLog

LOGGED = {"recognised", "unknown", "spoof", "wait", "unlock", "enrolled"}
SNAPSHOT_SIDE_PX = 240
SNAPSHOT_CONTEXT = 1.5  # the head alone, so that removing one person leaves them in no other's
REMEMBERED_VISITS = 256


def snapshot_jpeg(seen: Sighting) -> bytes:
    box, half = np.array(seen.face.box), SNAPSHOT_CONTEXT * seen.face.height / 2
    centre, limits = (box[:2] + box[2:]) / 2, np.array(seen.frame_bgr.shape[1::-1])
    x0, y0 = np.clip(centre - half, 0, limits - 1).astype(int)
    x1, y1 = np.clip(centre + half, (x0 + 1, y0 + 1), limits).astype(int)
    head = seen.frame_bgr[y0:y1, x0:x1]
    if (scale := SNAPSHOT_SIDE_PX / max(head.shape[:2])) < 1:
        head = cv2.resize(head, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", head, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


class Recorder:
    def __init__(self, verifier: Verifier, clock: Clock) -> None:
        self._clock = clock
        self._verifier, self._log = verifier, VisitLog(verifier.home)
        self._entries: dict[int, int] = {}

    def hear(self, event: Event) -> None:
        if event.event not in LOGGED:
            return
        match = event.match
        person = match.person.id if match and match.person else None
        outcome = Outcome(
            event.event,
            event.reason,
            person,
            match.reference if match else None,
            match.distance if match and math.isfinite(match.distance) else None,
            match.threshold if match else None,
        )
        known = self._entries.get(event.visit or 0)
        entry = self._log.record(known, outcome, self._pictures(event.sighting))
        if event.visit:
            self._entries[event.visit] = entry
            if len(self._entries) > REMEMBERED_VISITS:
                del self._entries[next(iter(self._entries))]
        if person and not self._verifier.gallery.by_id([person]):  # removed meanwhile
            self._log.forget(person)
        self.prune()

    def prune(self) -> None:
        settings = self._verifier.settings
        self._log.prune(settings.log, self._clock.careful_time(settings.door.trust_clock))

    def _pictures(self, seen: Sighting | None) -> Pictures | None:
        if not seen or seen.embedding is None:
            return None
        crop = None if seen.quality.flaw else encode(seen.crop)
        return Pictures(self._verifier.reader.model_key, seen.embedding, snapshot_jpeg(seen), crop)
