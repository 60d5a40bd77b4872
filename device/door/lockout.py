"""Each failure makes the next try wait longer."""

from __future__ import annotations

from dataclasses import dataclass

FIRST_WAIT_S = 2.0


@dataclass
class Lockout:
    longest_wait_s: float
    memory_s: float  # failures are forgotten after this long without one
    free_failures: int = 0
    _failures: int = 0
    _failed_at: float = 0.0

    def failures(self, now: float) -> int:
        return self._failures if now - self._failed_at < self.memory_s else 0

    def fail(self, now: float) -> None:
        self._failures, self._failed_at = self.failures(now) + 1, now

    def wait_s(self, now: float) -> float:
        counted = self.failures(now) - self.free_failures
        if counted <= 0:
            return 0.0
        length = min(FIRST_WAIT_S * 2.0 ** min(counted - 1, 30), self.longest_wait_s)
        return max(0.0, self._failed_at + length - now)
