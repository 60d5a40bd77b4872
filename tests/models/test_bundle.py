import json
import platform
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch.models import providers
from facelatch.models.bundle import SHIPPED, Bundle
from facelatch.models.errors import InputError
from facelatch.models.reader import FaceReader


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "bundle")


def edit_manifest(folder, **changes):
    path = folder / "bundle.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda b: (b / "bundle.json").unlink(), "not a bundle"),
        (lambda b: (b / "bundle.json").write_text("{"), "cannot be parsed"),
        (lambda b: (b / "bundle.json").write_text("[" * 200_000), "cannot be parsed"),
        (lambda b: (b / "bundle.json").write_text("[]"), "damaged"),
        (lambda b: edit_manifest(b, format_version=2), "newer facelatch"),
        (lambda b: edit_manifest(b, variants={"../x": {}}), "damaged"),
        (lambda b: (b / "mynet.int8.tflite").write_bytes(b"x"), "missing or damaged"),
        (lambda b: (b / "refiner.int8.tflite").unlink(), "missing or damaged"),
    ],
)
def test_a_broken_bundle_is_refused(copy, damage, words):
    damage(copy)
    with pytest.raises(InputError, match=words):
        FaceReader(Bundle(copy))


@pytest.mark.parametrize(
    ("machine", "runtime", "finder"),
    [
        ("x86_64", "auto", "float32.tflite"),
        ("x86_64", "litert", "float32.tflite"),
        ("x86_64", "int8.tflite", "int8.tflite"),
        ("x86_64", "onnx", "int8.onnx"),
        ("aarch64", "auto", "int8.tflite"),
    ],
)
def test_only_x86_takes_the_float_finder_and_only_unasked(
    copy, monkeypatch, machine, runtime, finder
):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    (copy / f"finder.{finder}").write_bytes(b"x")
    with pytest.raises(InputError, match=f"finder.{finder} is missing or damaged"):
        FaceReader(Bundle(copy), runtime)


def test_a_bundle_without_a_float_finder_opens(copy):
    manifest = json.loads((copy / "bundle.json").read_text())
    del manifest["float_finder"]
    (copy / "bundle.json").write_text(json.dumps(manifest))
    (copy / "finder.float32.tflite").unlink()
    assert set(FaceReader(Bundle(copy)).formats.values()) == {"int8.tflite"}


def test_mynet_is_under_two_megabytes():
    assert (SHIPPED / "mynet.int8.tflite").stat().st_size < 2_000_000


@given(st.floats(1e-7, 0.1), st.integers(1, 100_000))
def test_the_threshold_tightens_as_the_gallery_grows(reader, rate, people):
    distance = reader.thresholds.distance
    assert 0 < distance(rate, 3 * people) <= distance(rate, people) < 1.41
    assert distance(rate, 100 * people) < distance(rate, people)


def test_tensorrt_comes_first_and_its_cache_follows_the_model_and_runtime():
    available = [providers.CPU, providers.CUDA, providers.TENSORRT]
    (first, options), *rest = providers.providers(b"a", available, "1.23")
    assert [first, *rest] == available[::-1]
    assert options["trt_engine_cache_enable"]
    folders = [
        providers.providers(model, available, version)[0][1]["trt_engine_cache_path"]
        for model, version in [(b"a", "1.23"), (b"a", "1.23"), (b"b", "1.23"), (b"a", "1.24")]
    ]
    assert folders[0] == folders[1]
    assert len(set(folders)) == 3


def test_the_provider_in_use_is_reported_not_the_one_asked_for(monkeypatch):
    import onnxruntime

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [providers.CUDA])
    with pytest.warns(UserWarning, match="CUDA"):
        assert FaceReader(runtime="onnx").provider == providers.CPU
