"""Lights and beeps for the person at the door."""

from __future__ import annotations

import queue
import threading
from collections.abc import Mapping

from facelatch.device.door.capture import ARMED_S
from facelatch.device.door.events import Event
from facelatch.device.pins.boards import Switch

STATUS, LEFT, RIGHT, BUZZER = OUTPUTS = ("status_led", "left_led", "right_led", "buzzer")
Pattern = list[tuple[set[str], float]]  # what is on, and for how many seconds

_DONE: Pattern = [({STATUS, BUZZER}, 0.6), ({STATUS}, 1.4)]
_TRY_AGAIN: Pattern = [({STATUS, BUZZER}, 0.08), (set(), 0.08)] * 5
PATTERNS: dict[str, Pattern] = {
    "armed": [({BUZZER}, 0.05)] + [({STATUS}, 0.5), (set(), 0.5)] * int(ARMED_S),
    "enrolled": _DONE,
    "confirmed": _DONE,
    "unlock": _DONE,
    "capture_failed": _TRY_AGAIN,
    "spoof": _TRY_AGAIN,
    "wait": _TRY_AGAIN,
    # One beep or two. They differ within a tenth of a second, since the answer is timed.
    "left": [({LEFT, BUZZER}, 0.25), ({LEFT}, 0.75)],
    "right": [({RIGHT, BUZZER}, 0.05), ({RIGHT}, 0.05), ({RIGHT, BUZZER}, 0.05), ({RIGHT}, 0.85)],
}


class Signals:
    """Plays on its own thread. A new pattern cuts the last one short."""

    def __init__(self, switches: Mapping[str, Switch]) -> None:
        self._switches = switches
        self._next: queue.SimpleQueue[Pattern | None] = queue.SimpleQueue()
        self._player = threading.Thread(target=self._play, name="signals", daemon=True)
        self._player.start()

    def show(self, event: Event) -> None:
        if pattern := PATTERNS.get(event.side or event.event):
            self._next.put(pattern)

    def close(self) -> None:
        self._next.put(None)
        self._player.join()

    def _play(self) -> None:
        pattern: Pattern | None = []
        while pattern is not None:
            lit, seconds = pattern[0] if pattern else (set(), None)
            self._light(lit)
            try:
                pattern = self._next.get(timeout=seconds)
            except queue.Empty:
                pattern = pattern[1:] if pattern else []
        self._light(set())

    def _light(self, lit: set[str]) -> None:
        for name, switch in self._switches.items():
            switch(name in lit)
