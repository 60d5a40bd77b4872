"""One look for every progress bar, on standard error."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

import rich.progress
from rich.console import Console

T = TypeVar("T")

console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


def track(items: Sequence[T], description: str) -> Iterable[T]:
    return rich.progress.track(
        items, description, console=console, transient=True, disable=not console.is_terminal
    )
