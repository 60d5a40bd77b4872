"""The wall clock, and whether it may be believed."""

from __future__ import annotations

import ctypes
import math
import time
from datetime import datetime

JUMP_S = 30.0
DOUBT_S = 60.0  # after a jump, which a time server may be about to take back


def is_synchronised() -> bool:
    """The kernel's word. A Pi without a battery wakes up at the time when it last stopped."""
    time_error = 5
    query = ctypes.create_string_buffer(512)  # a zeroed struct timex changes nothing
    return ctypes.CDLL(None).ntp_adjtime(query) not in (-1, time_error)


class Clock:
    def __init__(self) -> None:
        self._first_offset = self._offset = time.time() - time.monotonic()
        self._jumped_at, self._jump_s = -math.inf, 0.0

    @property
    def problem(self) -> str | None:
        offset = time.time() - time.monotonic()
        if abs(offset - self._offset) > JUMP_S:
            self._jumped_at, self._jump_s = time.monotonic(), offset - self._offset
        self._offset = offset
        if time.monotonic() - self._jumped_at >= DOUBT_S:
            return None
        return (
            f"The clock jumped by {self._jump_s:+,.0f} s. "
            "People with hours or an end date stay out until it has been steady for a minute."
        )

    def local_time(self, always_right: bool) -> datetime | None:
        """None while it is not known."""
        is_known = not self.problem and (always_right or is_synchronised())
        return datetime.fromtimestamp(time.time()) if is_known else None

    def careful_time(self, always_right: bool) -> float:
        """For deleting by age: a wrong leap into the future must not empty the log."""
        if self.local_time(always_right):
            return time.time()
        return min(time.time(), self._first_offset + time.monotonic())
