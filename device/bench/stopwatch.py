"""Collect timings by name."""

from __future__ import annotations

import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
WARM_UP_ROUNDS = 5


class Stopwatch:
    def __init__(self) -> None:
        self._times: dict[str, list[float]] = defaultdict(list)

    def time(self, name: str, work: Callable[..., T], *arguments: Any) -> T:
        start = time.perf_counter()
        result = work(*arguments)
        self._times[name].append(time.perf_counter() - start)
        return result

    def ms(self) -> dict[str, float]:
        return {
            name: 1000 * statistics.median(all_s[WARM_UP_ROUNDS:])
            for name, all_s in self._times.items()
        }
