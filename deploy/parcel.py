"""Gather what goes to a device: this facelatch, a bundle, known answers and the agent."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib import metadata, util
from pathlib import Path
from typing import Any

from facelatch.deploy.agent import places
from facelatch.deploy.agent.releases import Plan, digest
from facelatch.deploy.answers import known_answers
from facelatch.models.bundle import MANIFEST, SPARE, Bundle
from facelatch.models.reader import FaceReader

FILES = Path(__file__).parent / "files"
DEVICE_PACKAGES = ("facelatch", "facelatch.models", "facelatch.device", "facelatch.deploy")
WORKSTATION_ONLY = {"__pycache__", "train", "convert", "weights", "shipped"}


@dataclass(frozen=True)
class Parcel:
    plan: Plan
    objects: dict[str, bytes]  # each file's content, by its hash

    def head(self) -> dict[str, bytes]:
        """Enough for the device to say what it lacks."""
        return {places.AGENT.name: _agent(), places.PLAN: json.dumps(asdict(self.plan)).encode()}

    def body(self, hashes: Iterable[str]) -> dict[str, bytes]:
        return {f"{places.OBJECTS}/{sha256}": self.objects[sha256] for sha256 in hashes}


def make_parcel(
    bundle: Bundle,
    photos: Sequence[Path],
    settings: dict[str, dict[str, Any]],
    setup_code: str | None = None,
) -> Parcel:
    files = dict(_application())
    files |= {name: (FILES / name).read_bytes() for name in ("run", "facelatch", places.SERVICE)}
    files[f"bundle/{MANIFEST}"] = (bundle.folder / MANIFEST).read_bytes()
    for network, file_format in bundle.manifest.hashes:  # reading each also checks its hash
        files[f"bundle/{network}.{file_format}"] = bundle.content(network, file_format)
    originals = [name for name in files if name.startswith("bundle/")]
    files |= {name.replace("/", f"/{SPARE}/", 1): files[name] for name in originals}
    files |= known_answers(FaceReader(bundle), photos)

    requirements = [r for r in metadata.requires("facelatch") or [] if "extra ==" not in r]
    if bundle.choose("auto").endswith(".onnx"):
        requirements.append("onnxruntime")
    hashes = {name: digest(content) for name, content in sorted(files.items())}
    release = digest(json.dumps([hashes, requirements]).encode())[:12]
    objects = {hashes[name]: content for name, content in files.items()}
    return Parcel(Plan(release, hashes, requirements, settings, setup_code), objects)


def _application() -> Iterator[tuple[str, bytes]]:
    """The installed package itself, so that flashing needs neither a checkout nor an index."""
    for package in DEVICE_PACKAGES:
        spec = util.find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in folder.rglob("*"):
            relative = path.relative_to(folder)
            if path.is_file() and WORKSTATION_ONLY.isdisjoint(relative.parts):
                yield f"app/{package.replace('.', '/')}/{relative.as_posix()}", path.read_bytes()
    version = metadata.version("facelatch")
    record = f"Metadata-Version: 2.1\nName: facelatch\nVersion: {version}\n"
    yield f"app/facelatch-{version}.dist-info/METADATA", record.encode()


def _agent() -> bytes:
    sources = {f"agent/{p.name}": p.read_bytes() for p in Path(places.__file__).parent.glob("*.py")}
    sources["__main__.py"] = b"from agent.main import main\n\nmain()\n"
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, source in sorted(sources.items()):
            archive.writestr(zipfile.ZipInfo(name), source)  # with no date, so it is repeatable
    return content.getvalue()
