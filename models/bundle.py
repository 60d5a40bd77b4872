"""The bundle: the one thing that crosses from the workstation to the device."""

from __future__ import annotations

import hashlib
import platform
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from facelatch.models.documents import Form, checked, read_values
from facelatch.models.errors import InputError
from facelatch.models.front_ends import View
from facelatch.models.runtime import OWN_FEED, Feed, LiteRtNetwork, OnnxNetwork
from facelatch.models.thresholds import Thresholds

FORMAT_VERSION = 1
MANIFEST = "bundle.json"
SPARE = "spare"  # a folder in a flashed bundle, with a second copy against a failing SD card
SHIPPED = Path(__file__).parent / "shipped"
MAX_NETWORK_BYTES = 500_000_000

Format = Literal["int8.tflite", "float16.tflite", "float32.tflite", "int8.onnx", "float32.onnx"]
Runtime = Literal["auto", "litert", "onnx"]
NETWORKS = ("finder", "refiner", "mynet")
# Each runtime's formats, the preferred one first.
RUNTIME_FORMATS: dict[Runtime, tuple[Format, ...]] = {
    "litert": ("int8.tflite", "float16.tflite", "float32.tflite"),
    "onnx": ("float32.onnx", "int8.onnx"),
}
# The finder's layers are so thin that on x86 it takes a third less time in float than in int8.
FLOAT_FINDER: Format = "float32.tflite"
X86 = ("x86_64", "AMD64")
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Variant(Form):
    """The three networks' hashes in one format, and the thresholds measured with those files."""

    finder: Sha256
    refiner: Sha256
    mynet: Sha256
    thresholds: Thresholds


class Manifest(View):
    format_version: Literal[1]
    alignment: Literal["arcface-112"] = "arcface-112"
    feed: Feed = OWN_FEED  # the embedder's
    embedding_size: PositiveInt
    variants: Annotated[dict[Format, Variant], Field(min_length=1)]
    float_finder: Sha256 | None = None  # stands in for the int8.tflite one on x86

    @property
    def hashes(self) -> dict[tuple[str, Format], str]:
        """Of every file, by network and format."""
        extra = {("finder", FLOAT_FINDER): self.float_finder} if self.float_finder else {}
        return extra | {
            (network, file_format): getattr(variant, network)
            for file_format, variant in self.variants.items()
            for network in NETWORKS
        }


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def open_network(
    content: bytes,
    file_format: Format,
    threads: int,
    feed: Feed = OWN_FEED,
    accelerated: bool = False,
) -> LiteRtNetwork | OnnxNetwork:
    if file_format.endswith(".onnx"):
        return OnnxNetwork(content, threads, feed, accelerated)
    return LiteRtNetwork(content, threads, feed)


class Bundle:
    """A folder with `bundle.json` and files named like `mynet.int8.tflite`."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or SHIPPED
        path = self.folder / MANIFEST
        if not path.is_file():
            raise InputError(f"{self.folder} is not a bundle. Make one with `facelatch convert`.")
        values = read_values(path)
        version = values.get("format_version") if isinstance(values, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(f"{self.folder} is from a newer facelatch. Upgrade facelatch.")
        self.manifest = checked(Manifest, values, f"{path} is damaged; copy or convert it again")

    def choose(self, wanted: Runtime | Format) -> Format:
        """The format by that name, or the preferred one that this bundle has for that runtime.

        `auto` takes LiteRT if the bundle has files for it.
        """
        for runtime, formats in RUNTIME_FORMATS.items():
            for file_format in formats:
                if (
                    wanted in ("auto", runtime, file_format)
                    and file_format in self.manifest.variants
                ):
                    return file_format
        raise InputError(
            f"{self.folder} has no {wanted} files, only {', '.join(self.manifest.variants)}. "
            "Choose one of those, or run `facelatch convert`."
        )

    def formats(self, wanted: Runtime | Format) -> dict[str, Format]:
        """Each network's. A format that is asked for by name serves for all three."""
        formats = dict.fromkeys(NETWORKS, chosen := self.choose(wanted))
        unasked_int8 = chosen == "int8.tflite" and wanted != chosen
        if unasked_int8 and self.manifest.float_finder and platform.machine() in X86:
            formats["finder"] = FLOAT_FINDER
        return formats

    def content(self, network: str, file_format: Format) -> bytes:
        path = self.folder / f"{network}.{file_format}"
        present = path.is_file() and path.stat().st_size <= MAX_NETWORK_BYTES
        content = path.read_bytes() if present else b""
        if sha256(content) != self.manifest.hashes[network, file_format]:
            raise InputError(f"{path} is missing or damaged. Copy or convert the bundle again.")
        return content

    def network(
        self, network: str, file_format: Format, threads: int
    ) -> LiteRtNetwork | OnnxNetwork:
        content = self.content(network, file_format)
        feed = self.manifest.feed if network == "mynet" else OWN_FEED
        try:
            # The finder's input has no fixed size, which would keep TensorRT building engines.
            return open_network(
                content, file_format, threads, feed, accelerated=network != "finder"
            )
        except InputError:
            raise
        except Exception as error:  # the runtimes' errors share no base
            raise InputError(
                f"{self.folder}: {network}.{file_format} does not load ({error}). Convert it again."
            ) from error
