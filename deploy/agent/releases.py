"""Put a release's files on the disk, from those already there and those just sent."""

from __future__ import annotations

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import places
from .shell import Failure, put, target_of


@dataclass(frozen=True)
class Plan:
    release: str
    files: dict[str, str]  # each path's SHA-256
    requirements: list[str]
    settings: dict[str, dict[str, Any]]
    setup_code: str | None

    @classmethod
    def read(cls, parcel: Path) -> Plan:
        try:
            return cls(**json.loads((parcel / places.PLAN).read_bytes()))
        except (ValueError, TypeError):
            raise Failure("The plan arrived damaged. Flash again.") from None

    @property
    def folder(self) -> Path:
        return places.RELEASES / self.release


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _find(name: str, sha256: str, parcel: Path) -> bytes | None:
    for path in [parcel / places.OBJECTS / sha256, *(r / name for r in places.RELEASES.glob("*"))]:
        if path.is_file() and digest(content := path.read_bytes()) == sha256:
            return content
    return None


def lacking(plan: Plan, parcel: Path) -> list[str]:
    return sorted({sha for name, sha in plan.files.items() if _find(name, sha, parcel) is None})


def stage(plan: Plan, parcel: Path) -> bool:
    """Also mends a release that is there but damaged. Returns whether anything was written."""
    written = False
    for name, sha256 in plan.files.items():
        content = _find(name, sha256, parcel)
        if content is None:
            raise Failure(f"{name} arrived damaged. Flash again.")
        written |= put(plan.folder / name, content, 0o755 if name == "run" else 0o644)
    return written


def prune() -> None:
    """Keep only what the current and the previous release need."""
    links = (places.CURRENT, places.PREVIOUS, places.FALLBACK)
    kept = {target_of(path) for link in links for path in (link, link / "environment")}
    for folder in [*places.RELEASES.glob("*"), *places.ENVIRONMENTS.glob("*")]:
        if folder.resolve() not in kept:
            shutil.rmtree(folder)
