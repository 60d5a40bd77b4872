"""Train, convert, enroll and verify with tiny recipes, on real faces, through the command."""

import json
import subprocess

import numpy as np
import onnx
import pytest

from facelatch.device import Verifier
from facelatch.models.align import aligned_crop
from facelatch.models.finder import IN_FRAMES
from facelatch.models.pictures import to_grey
from support.data import orl, save, scene, shared
from support.processes import COMMAND, error_line, eventually, facelatch, json_lines, running

MYNET = """
validation_share = 0.25
[network]
widths = [8, 16, 24, 32]
blocks = [0, 0, 1, 0]
embedding = 32
[schedule]
steps = 150
batch = 32
warmup_steps = 5
check_every = 50
"""
DETECTOR = """
task = "detector"
validation_share = 0.2
finder = { steps = 120, batch = 8, warmup_steps = 5, check_every = 60 }
refiner = { steps = 120, batch = 32, warmup_steps = 5, check_every = 60 }
"""


def history(run, network):
    return [json.loads(line) for line in (run / f"{network}.history.jsonl").open()]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    for subject in range(1, 33):
        for number in range(1, 11):
            save(work / "faces" / f"s{subject}" / f"{number}.png", orl(subject, number))
    (work / "faces" / "s1" / "broken.jpg").write_text("not a picture")
    (work / "tiny.toml").write_text(MYNET)
    return work


@pytest.fixture(scope="module")
def trained(work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(work / "cache"))
        return facelatch("train", work / "tiny.toml", work / "faces", "--out", work / "run")


def test_train_convert_enroll_verify(work, trained, tmp_path):
    assert "on cpu:0" in trained.stderr or "on gpu:0" in trained.stderr
    assert "s1/broken.jpg" in trained.stderr
    assert history(work / "run", "mynet")[-1]["accuracy"] > 0.8

    bundle = tmp_path / "bundle"
    converted = facelatch(
        "convert", work / "run", "--faces", work / "faces", "--out", bundle, "--json"
    )
    report = json.loads(converted.stdout)
    mynet = {file["format"]: file for file in report["files"] if file["network"] == "mynet"}
    assert len(mynet) == 5
    assert (
        mynet["int8.tflite"]["bytes"]
        < mynet["float16.tflite"]["bytes"]
        < mynet["float32.tflite"]["bytes"]
    )
    assert all(abs(file["accuracy"] - report["keras_accuracy"]) < 0.03 for file in mynet.values())
    assert (bundle / "report.png").exists()
    graph = onnx.load(bundle / "mynet.int8.onnx").graph
    zero_points = {node.input[2] for node in graph.node if node.op_type == "DequantizeLinear"}
    assert zero_points
    assert not any(
        onnx.numpy_helper.to_array(t).any() for t in graph.initializer if t.name in zero_points
    )

    # A network this small is no judge of strangers, so it only has to prefer the right person.
    facelatch("enroll", "Ada", save(tmp_path / "ada.png", orl(34, 1)), "--bundle", bundle)
    files = [
        "ada.png",
        save(tmp_path / "again.png", orl(34, 2)),
        save(tmp_path / "other.png", orl(37, 1)),
    ]
    for runtime in ("litert", "onnx"):
        done = facelatch(
            "verify", *files, "--json", "--bundle", bundle, "--runtime", runtime, status=1
        )
        same, again, other = (line["faces"][0] for line in json_lines(done))
        assert (same["name"], other["name"]) == ("Ada", None)
        assert same["distance"] < again["distance"] < other["distance"]
    # The gallery keeps crops, so the shipped model knows her too.
    assert Verifier().identify(orl(34, 2))[0].name == "Ada"


def test_a_killed_run_resumes_to_the_same_weights(work, trained, tmp_path):
    words = ["train", work / "tiny.toml", work / "faces", "--out", tmp_path / "run"]
    with running(*COMMAND, *words, stderr=subprocess.DEVNULL):
        eventually((tmp_path / "run" / "mynet.checkpoint.npz").exists, 200)
    assert "from step 0 " not in facelatch(*words).stderr
    whole, resumed = (np.load(run / "run" / "mynet.npz") for run in (work, tmp_path))
    for name in whole:
        np.testing.assert_allclose(resumed[name], whole[name], atol=1e-3)


def test_learns_from_an_onnx_teacher_and_stored_embeddings(work, reader, tmp_path):
    from facelatch.train.recipe import read_recipe
    from facelatch.train.trainer import train

    paths, embeddings = [], []
    for subject in range(1, 13):
        for number in range(1, 6):
            photo = orl(subject, number)
            crop = aligned_crop(photo, reader.main_face(to_grey(photo)).landmarks)
            paths.append(f"s{subject}/{number}.png")
            embeddings.append(reader.embed(to_grey(crop)))
            save(tmp_path / "crops" / paths[-1], crop)
    np.savez(tmp_path / "stored.npz", paths=paths, embeddings=embeddings)
    recipe = MYNET.replace("150", "100") + '[loss]\nhint_tensors = ["241", "270"]\n'
    recipe += "spread_crowds = true\n"
    (tmp_path / "taught.toml").write_text(recipe)
    teachers = [shared("peers") / "esp_mfn.onnx", tmp_path / "stored.npz"]
    train(read_recipe(tmp_path / "taught.toml"), tmp_path / "crops", tmp_path / "run", teachers)
    first, last = history(tmp_path / "run", "mynet")
    assert last["loss"] < 0.8 * first["loss"]
    assert "teacher_cosine" in last


def test_trains_the_detector_from_coco_labels(reader, tmp_path):
    images, annotations = [], []
    for number in range(40):
        picture = scene(*[(orl(number + 1, 1), 40, 30, 120)] * (number % 5 > 0), size=(192, 192))
        images.append({"id": number, "file_name": save(tmp_path / f"{number}.png", picture).name})
        for face in reader.detector.detect(to_grey(picture), IN_FRAMES):
            box = [*face.box[:2], *np.subtract(face.box[2:], face.box[:2])]
            points = np.column_stack([face.landmarks, [2] * 5]).ravel().tolist()
            annotations.append({"image_id": number, "bbox": box, "keypoints": points})
    (tmp_path / "labels.json").write_text(
        json.dumps({"images": images, "annotations": annotations})
    )
    (tmp_path / "detector.toml").write_text(DETECTOR)
    facelatch("train", "detector.toml", tmp_path, "--out", "run")
    for network in ("finder", "refiner"):
        first, last = history(tmp_path / "run", network)
        assert last["loss"] < 0.8 * first["loss"]
    assert last["faces_kept"] > 0.8 > 0.3 > last["mistakes_kept"]


def test_a_mistyped_recipe_suggests_the_right_name(tmp_path):
    (tmp_path / "recipe.toml").write_text("[schedule]\nstep = 5")
    assert "did you mean 'steps'" in error_line("train", "recipe.toml", ".", "--out", "run")
