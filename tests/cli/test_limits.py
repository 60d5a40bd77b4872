"""Files made to swell, or to run code, are refused within a small board's memory."""

import json
import pickle
import resource
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import pytest

from facelatch.models.bundle import SHIPPED, sha256
from support.data import orl, save
from support.processes import facelatch

MEMORY_CAP = 400_000_000


def refusal(*words):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    (line,) = facelatch(*words, status=2, preexec_fn=cap).stderr.splitlines()
    return line


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each would reserve memory under the cap
    monkeypatch.setenv("OPENCV_FOR_THREADS_NUM", "1")


def blank_png(side):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    head = chunk(b"IHDR", struct.pack(">2I5B", side, side, 1, 0, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress(bytes(side * (1 + -(-side // 8))), 1))
    return b"\x89PNG\r\n\x1a\n" + head + rows + chunk(b"IEND", b"")


@pytest.mark.parametrize("side", [10_000, 14_000, 30_000])
def test_a_picture_that_swells(side):
    Path("photo.png").write_bytes(blank_png(side))
    assert "megapixels" in refusal("verify", "photo.png")


@pytest.mark.parametrize(
    "text",
    ["a = " + "{a = " * 100_000, "a" + ".a" * 200_000 + " = 1", "[" + "a." * 200_000 + "a]"],
    ids=range(3),
)
def test_a_deeply_nested_config(home, text):
    (home / "config.toml").write_text(text)
    assert "config.toml" in refusal("verify", "photo.png")


def export(references, files):
    index = {"format_version": 1, "people": [{"name": "Z", "access": {}, "references": references}]}
    return {"people.json": json.dumps(index), **files}


@pytest.mark.parametrize(
    ("members", "words"),
    [
        (lambda: export(["../a.png"], {"../a.png": blank_png(112)}), "leads out"),
        (lambda: export(["a.png"], {"a.png": blank_png(112), "/tmp/b": ""}), "leads out"),
        (lambda: export(["a.png"], {"a.png": blank_png(9000)}), "not a face crop"),
        (lambda: export(["a.png"], {"a.png": bytes(50_000_000)}), "too large"),
        (lambda: {"people.json": '{"people": [' + "{}," * 6_000_000 + "{}]}"}, "too large"),
        (lambda: {"people.json": "[" * 5_000_000}, "cannot be imported"),
    ],
)
def test_an_export_that_swells_or_escapes(members, words):
    with zipfile.ZipFile("people.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members().items():
            archive.writestr(name, content)
    assert words in refusal("people", "import", "people.zip")


class Touches:
    def __reduce__(self):
        return Path.touch, (Path("touched"),)


def test_a_pickle_in_a_bundle_or_an_export_is_not_run(tmp_path):
    bundle, code = shutil.copytree(SHIPPED, tmp_path / "bundle"), pickle.dumps(Touches())
    manifest = json.loads((bundle / "bundle.json").read_text())
    manifest["variants"]["int8.tflite"]["mynet"] = sha256(code)
    (bundle / "bundle.json").write_text(json.dumps(manifest))
    (bundle / "mynet.int8.tflite").write_bytes(code)
    photo = save(tmp_path / "ada.png", orl(1, 1))
    assert "does not load" in refusal("verify", photo, "--bundle", bundle)
    with zipfile.ZipFile("people.zip", "w") as archive:
        for name, content in export(["a.png"], {"a.png": code}).items():
            archive.writestr(name, content)
    assert "cannot be imported" in refusal("people", "import", "people.zip")
    assert not Path("touched").exists()
