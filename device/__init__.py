"""What runs at the door: cameras, the verifier, the gallery, the door's decision and its pins."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facelatch.device.verifier import EnrollmentRefused, Face, Identity, Verifier

__all__ = ["EnrollmentRefused", "Face", "Identity", "Verifier"]


def __getattr__(name: str) -> Any:
    # Lazy, so that the relay's own process stays small and free of OpenCV.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("facelatch.device.verifier"), name)
