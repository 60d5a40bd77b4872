"""Tell systemd that the frame loop is alive, and leave its health where `status` can read it."""

from __future__ import annotations

import json
import math
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

BEAT_S = 1.0


class Heartbeat:
    """Call it from the frame loop, so that a hung loop stops it. It is idle without systemd."""

    def __init__(self, health: Callable[[], dict[str, Any]]) -> None:
        self._health, self._beat_at = health, -math.inf
        self._socket, self._folder = map(os.environ.get, ("NOTIFY_SOCKET", "RUNTIME_DIRECTORY"))

    def __call__(self) -> None:
        if time.monotonic() - self._beat_at < BEAT_S:
            return
        self._beat_at = time.monotonic()
        if self._folder:
            with suppress(OSError):
                draft = Path(self._folder, "status.new")
                draft.write_text(json.dumps(self._health()))
                draft.chmod(0o644)  # it names nobody
                draft.replace(draft.with_name("status.json"))
        if self._socket:
            address = "\0" + self._socket[1:] if self._socket[0] == "@" else self._socket
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
                notify.sendto(b"READY=1\nWATCHDOG=1", socket.MSG_DONTWAIT, address)
