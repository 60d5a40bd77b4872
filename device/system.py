"""What the operating system knows about the board."""

from __future__ import annotations

import ctypes
from pathlib import Path

THERMAL_ZONE = Path("/sys/class/thermal/thermal_zone0/temp")


def clock_is_synchronised() -> bool:
    """The kernel's word. A Pi without a battery wakes up at the time when it last stopped."""
    time_error = 5
    query = ctypes.create_string_buffer(512)  # a zeroed struct timex changes nothing
    return ctypes.CDLL(None).ntp_adjtime(query) not in (-1, time_error)


def temperature_c() -> float | None:
    try:
        return round(int(THERMAL_ZONE.read_bytes()) / 1000, 1)
    except (OSError, ValueError, TypeError):  # a Jetson's sleeping sensor reads as None
        return None
