"""What the operating system knows about the board."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

THERMAL_ZONE = Path("/sys/class/thermal/thermal_zone0/temp")
LEAST_FREE_BYTES = 20_000_000


def disk_problem(home: Path) -> str | None:
    if not os.access(home, os.W_OK):
        return f"{home} is read-only, so nothing is logged or enrolled. Check its owner and disk."
    if shutil.disk_usage(home).free < LEAST_FREE_BYTES:
        return "The disk is full, or nearly. Free some space, or lower log.max_megabytes."
    return None


def temperature_c() -> float | None:
    try:
        return round(int(THERMAL_ZONE.read_bytes()) / 1000, 1)
    except (OSError, ValueError, TypeError):  # a Jetson's sleeping sensor reads as None
        return None
