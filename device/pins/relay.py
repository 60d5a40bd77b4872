"""The lock's relay, as the door sees it."""

from __future__ import annotations

import logging
import subprocess
import sys
import threading
from pathlib import Path

from facelatch.models.errors import InputError

KEEPER = "facelatch.device.pins.keeper"
log = logging.getLogger(__name__)


class Relay:
    def __init__(self, board: str, pin: int, active: str, folder: Path) -> None:
        """`folder` must be writable, because lgpio makes a pipe in its working directory."""
        self.active, self.pulses = False, 0
        self.problem: str | None = None
        self._command = [sys.executable, "-m", KEEPER, board, str(pin), active]
        self._folder, self._closing = folder, False
        self._replacing = threading.Lock()
        self._keeper = self._start_keeper()
        self._watcher = threading.Thread(target=self._watch, name="relay", daemon=True)
        self._watcher.start()

    def pulse(self, seconds: float) -> None:
        assert self._keeper.stdin
        try:
            self._keeper.stdin.write(f"{seconds}\n".encode())
        except (OSError, ValueError):
            log.error("The relay is not answering, so the door stays locked.")

    def close(self) -> None:
        with self._replacing:
            self._closing = True
            assert self._keeper.stdin
            self._keeper.stdin.close()
        self._watcher.join()

    def _start_keeper(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        # In a session of its own, so that Ctrl-Z or a signal to the group cannot stop it too.
        keeper = subprocess.Popen(
            self._command, 0, stdin=pipe, stdout=pipe, cwd=self._folder, start_new_session=True
        )
        assert keeper.stdout
        if (answer := keeper.stdout.readline().decode().strip()) != "off":
            keeper.communicate()
            raise InputError(f"The relay does not start: {answer} Run `facelatch doctor`.")
        return keeper

    def _watch(self) -> None:
        while True:
            with self._keeper as keeper:
                for report in keeper.stdout or ():
                    self.active = report == b"on\n"
                    self.pulses += self.active
            with self._replacing:
                # A keeper that was killed may have left the pin on. A new one idles it.
                if self._closing and not (keeper.returncode and self.active):
                    self.active = False
                    return
                try:
                    self._keeper, self.active = self._start_keeper(), False
                except InputError as error:
                    self.problem = str(error)
                    log.error("%s", error)
                    return
                if self._closing and self._keeper.stdin:
                    self._keeper.stdin.close()
