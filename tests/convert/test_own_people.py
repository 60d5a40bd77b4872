"""The page on training with your own people, and wrapping someone else's embedder."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from facelatch.convert.converter import convert
from facelatch.device import Verifier
from facelatch.models.errors import InputError
from support.data import at_door, orl, save, shared
from support.doorway import Doorway, kinds
from support.processes import facelatch

TWO_DEVICES = """
import facelatch.train, tensorflow as tf
from facelatch.main import main
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
main()
"""
MIXED = """
precision = "mixed_float16"
validation_share = 0.25
view = { front_end = "nr+compass", side = 32 }
network = { widths = [8, 8, 16, 16], blocks = [0, 0, 0, 0], embedding = 16 }
schedule = { steps = 60, batch = 32, warmup_steps = 5, check_every = 20 }
"""


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """As a phone stores them: on their side, with a tag that says so."""
    folder, exif = tmp_path_factory.mktemp("photos"), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for subject in range(1, 21):
        (folder / f"Person {subject}").mkdir()
        for number in range(1, 7):
            sideways = Image.fromarray(np.rot90(at_door(subject, number)))
            sideways.save(folder / f"Person {subject}" / f"IMG_{number:04}.JPG", exif=exif)
    (folder / "Person 1" / "IMG_0099.JPG").write_text("cut short")
    return folder


def history(run):
    return [json.loads(line) for line in Path(run, "mynet.history.jsonl").open()]


def assert_door_tells_apart(home, bundle):
    verifier = Verifier(home, bundle=bundle)
    verifier.enroll("Ada", orl(34, 1))
    with Doorway(verifier) as door:
        for subject in (34, 37):
            door.show(at_door(subject, 2), 2)
            door.leave()
    assert kinds(door.events, "recognised", "unknown") == [("recognised", "Ada"), ("unknown", None)]


def test_phone_photos_become_a_fine_tuned_bundle(photos, home):
    recipe = Path(__file__).parents[2] / "train/recipes/finetune.toml"
    Path("short.toml").write_text(recipe.read_text().replace("steps = 200", "steps = 20"))
    done = facelatch("train", "short.toml", photos, "--start-from", "shipped", "--out", "run")
    assert "Left out 1 unreadable or faceless: Person 1/IMG_0099.JPG" in done.stderr
    before, after = history("run")
    assert (before["step"], before["teacher_cosine"]) == (0, pytest.approx(1))
    assert 0.9 < after["teacher_cosine"] < 0.9999
    convert([Path("run")], photos, Path("bundle"), formats=["int8.tflite"])
    assert_door_tells_apart(home, "bundle")


def test_two_devices_share_each_batch_in_mixed_precision(photos):
    Path("mixed.toml").write_text(MIXED)
    words = [sys.executable, "-c", TWO_DEVICES, "train", "mixed.toml", photos, "--out", "run"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "on cpu:0, cpu:1" in done.stderr
    first, _, last = history("run")
    assert last["loss"] < 0.8 * first["loss"]
    assert last["accuracy"] > 0.7


def test_an_onnx_embedder_is_wrapped_and_the_door_runs_it(photos, home):
    source = shared("peers") / "esp_mfn.onnx"
    report = convert([source], photos, Path("bundle"))
    assert Path("bundle/mynet.float32.onnx").read_bytes() == source.read_bytes()
    assert report.files[-1].accuracy > 0.98
    assert_door_tells_apart(home, "bundle")


def test_a_tflite_embedder_gets_the_pixels_that_it_was_promised(photos, home):
    import keras

    from facelatch.convert.export import export

    picture = keras.Input((32, 32, 3))
    means = keras.layers.Flatten()(keras.layers.AveragePooling2D(8)(picture))
    written = export(keras.Model(picture, means), [], ["float32.tflite"])
    Path("means.tflite").write_bytes(written["float32.tflite"])
    convert([Path("means.tflite")], photos, Path("bundle"), pixel_range=(0, 1))
    reader = Verifier(home, bundle="bundle").reader
    grey = reader.bundle.manifest.of(np.full((112, 112), 51, np.uint8))
    assert reader.mynet(grey) == pytest.approx(np.full(48, 0.2))


def test_a_file_that_is_no_embedder_is_refused(photos):
    for path in (save(Path("photo.png"), orl(1, 1)), Path("photo.png").with_suffix(".onnx")):
        path.touch()
        with pytest.raises(InputError, match=r"is not a run|does not run as an embedder"):
            convert([path], photos, Path("bundle"))
