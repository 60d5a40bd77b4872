"""Move the service to another release, and back if that does not come up healthy."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import places
from .shell import Failure, point, put, run, say, target_of

HEALTHY_WITHIN_S = 20.0
STEADY_S = 3.0
JOURNAL = "See `journalctl -u facelatch` on the device."


def systemctl(*words: str) -> None:
    run("systemctl", *words, advice=JOURNAL)


def status() -> dict[str, Any]:
    """Empty unless the frame loop has reported in the last few seconds."""
    try:
        fresh = abs(time.time() - places.STATUS.stat().st_mtime) < STEADY_S
        return dict(json.loads(places.STATUS.read_bytes())) if fresh else {}
    except (OSError, ValueError):
        return {}


def switch_to(release: Path, undo_settings: Callable[[], None] = lambda: None) -> None:
    old, had_camera = target_of(places.CURRENT), bool(status().get("camera_ok"))
    if old:
        point(places.FALLBACK, old)
    try:
        _start(release)
        _await_health(release, had_camera)
    except (Failure, OSError) as failure:
        if not old:
            raise
        say(f"Going back to release {old.name}")
        undo_settings()
        _start(old)
        places.FALLBACK.unlink()
        _await_health(old, needs_camera=False)
        raise Failure(f"{failure}\nRelease {old.name} is running again.") from None
    if old and old != release:
        places.FALLBACK.replace(places.PREVIOUS)
    places.FALLBACK.unlink(missing_ok=True)
    run("sync", advice=JOURNAL)


def undo_unfinished() -> None:
    """A switch that was cut off never saw its release healthy."""
    if old := target_of(places.FALLBACK):
        _select(old)
        places.FALLBACK.unlink()


def _select(release: Path) -> None:
    point(places.CURRENT, release)
    put(places.UNITS / places.SERVICE, (release / places.SERVICE).read_bytes())


def _start(release: Path) -> None:
    say(f"Starting release {release.name}")
    _select(release)
    systemctl("daemon-reload")
    systemctl("enable", places.SERVICE)
    systemctl("restart", places.SERVICE)


def _await_health(release: Path, needs_camera: bool) -> None:
    """Healthy is one process that keeps reporting, with a camera if the last release had one."""
    deadline, since, pid = time.monotonic() + HEALTHY_WITHIN_S, 0.0, None
    while time.monotonic() < deadline:
        report = status()
        well = report.get("release") == release.name and (report["camera_ok"] or not needs_camera)
        well = well and report.get("page") != "starting"
        if not well or report["pid"] != pid:
            since, pid = time.monotonic(), report["pid"] if well else None
        elif time.monotonic() - since > STEADY_S:
            return
        time.sleep(0.2)
    causes = " ".join([*status().get("problems", []), JOURNAL])
    raise Failure(f"Release {release.name} did not come up healthy. {causes}")
