"""After a press, wait for one person to come close, and pick their best frame."""

from __future__ import annotations

from facelatch.device.door.sighting import Sighting
from facelatch.device.door.visit import Visit
from facelatch.device.door.visits import Visits
from facelatch.device.quality import LIKE_SIZE

ARMED_S = 30.0
WATCH_S = 1.0  # long enough that someone who only passes is not taken
LEAST_FRAMES = 3
GAP_S = 0.7


class Capture:
    def __init__(self, now: float) -> None:
        self.deadline = now + ARMED_S
        self.obstacle = "nobody came close to the camera. Try again."
        self._visit: Visit | None = None
        self._views: list[tuple[float, Sighting]] = []

    def step(
        self, now: float, sightings: list[Sighting], visits: Visits
    ) -> tuple[Visit, Sighting] | None:
        nearest = max(sightings, key=lambda seen: seen.pose.height_px, default=None)
        if not nearest or not nearest.close:
            return None
        least_px = LIKE_SIZE * nearest.pose.height_px
        if sum(seen.pose.height_px >= least_px for seen in sightings) > 1:
            self.obstacle, self._views = "there were several faces. Come alone.", []
            return None
        if flaw := nearest.quality.flaw:
            self.obstacle = flaw
            return None
        visit = visits.of_track(nearest.track)
        if visit is not self._visit or (self._views and now - self._views[-1][0] > GAP_S):
            self._visit, self._views = visit, []
        self.obstacle = "the face did not stay long enough. Hold still for two seconds."
        self._views.append((now, nearest))
        if visit and len(self._views) >= LEAST_FRAMES and now - self._views[0][0] >= WATCH_S:
            return visit, max((seen for _, seen in self._views), key=lambda s: s.quality.merit)
        return None
