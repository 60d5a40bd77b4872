"""What the door tells everything else."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from facelatch.device.door.sighting import Sighting
from facelatch.device.matching import Match

Kind = Literal[
    "recognised",
    "unknown",
    "challenge",
    "spoof",
    "wait",
    "unlock",
    "armed",
    "enrolled",
    "confirmed",
    "capture_failed",
]
Side = Literal["left", "right"]  # the visitor's own


@dataclass(frozen=True)
class Event:
    event: Kind
    at_s: float
    name: str | None = None
    visit: int | None = None
    live: bool = False  # true only once the visitor has passed the challenge
    side: Side | None = None
    reason: str | None = None
    wait_s: float | None = None
    time: datetime | None = None  # by the wall clock, which the service adds
    # For the log and the snapshot, and no part of the public form.
    match: Match | None = field(default=None, repr=False)
    sighting: Sighting | None = field(default=None, repr=False)

    def public(self) -> dict[str, Any]:
        measured = self.match and math.isfinite(self.match.distance)
        details = {
            "time": self.time and self.time.isoformat(timespec="milliseconds"),
            "visit": self.visit,
            "side": self.side,
            "reason": self.reason,
            "wait_s": self.wait_s and round(self.wait_s, 1),
            "distance": round(self.match.distance, 3) if self.match and measured else None,
        }
        always = {"event": self.event, "name": self.name, "live": self.live}
        given = {key: value for key, value in details.items() if value is not None}
        return {**always, **given, "at_s": round(self.at_s, 3)}

    def sentence(self) -> str:
        sentence = {
            "recognised": f"Recognised {self.name}",
            "unknown": "Someone unknown is at the door",
            "challenge": f"{self.name}, turn your head {self.side} and back",
            "spoof": f"{self.name} did not pass the liveness check",
            "wait": f"{self.name} must wait",
            "unlock": f"Unlocked for {self.name}" if self.name else "Unlocked",
            "armed": "Ready to capture: come close and face the camera",
            "enrolled": f"Enrolled {self.name}",
            "confirmed": f"{self.name} may now unlock",
            "capture_failed": "Nobody was enrolled",
        }[self.event]
        reason = f": {self.reason.rstrip('.')}" if self.reason else ""
        return f"{sentence}{reason}." + (
            f" Next try in {self.wait_s:.0f} s." if self.wait_s else ""
        )
