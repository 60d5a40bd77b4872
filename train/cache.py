"""Arrays with a row per face, computed once and kept on disk, so that memory stays bounded."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import platformdirs

from facelatch.models.arrays import Floats
from facelatch.train.progress import track

CHUNK_ROWS = 512


def fingerprint(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else part.encode(errors="surrogateescape"))
        digest.update(b"\0")
    return digest.hexdigest()[:20]


def file_stamp(path: Path) -> str:
    status = path.stat() if path.exists() else path.lstat()  # a link may lead nowhere
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"


def cached_rows(
    key: str, count: int, compute: Callable[[range], dict[str, Floats]], description: str
) -> dict[str, Floats]:
    """Call `compute` on each chunk of rows that is not yet stored. A killed call resumes."""
    folder = platformdirs.user_cache_path("facelatch") / key
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds faces
    marker = folder / "done"
    done = marker.stat().st_size if marker.exists() else 0  # a byte per finished chunk
    for start in track(range(0, count, CHUNK_ROWS)[done:], description):
        rows = range(start, min(start + CHUNK_ROWS, count))
        for name, values in compute(rows).items():
            stored = np.lib.format.open_memmap(
                folder / f"{name}.npy",
                "r+" if start else "w+",
                values.dtype,
                (count, *values.shape[1:]),
            )
            stored[rows.start : rows.stop] = values
            stored.flush()
        with marker.open("ab") as file:
            file.write(b".")
    return {path.stem: np.load(path, mmap_mode="r") for path in sorted(folder.glob("*.npy"))}
