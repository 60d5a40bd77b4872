"""Each study, from its command to its report, with a tiny network."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from facelatch.main import app
from facelatch.train.studies.plan import read_plan
from support.data import orl, save, shared

TINY = """
[shared]
align = false
view = {{ side = 32 }}
network = {{ widths = [8, 16, 24, 32], blocks = [0, 0, 0, 0], embedding = 32 }}
augment = {{ sharpening = 0, doorway_share = 0, mirror_share = 0, jitter = 0.02 }}
schedule = {{ steps = {steps}, batch = 32, check_every = {steps}, warmup_steps = 5 }}
"""


def study(protocol, data, rows, steps=60):
    Path("study.toml").write_text(f'protocol = "{protocol}"' + TINY.format(steps=steps) + rows)
    words = ["study", "study.toml", str(data), "--out", "out", "--json"]
    tables = json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)
    assert ".png)" in Path("out/report.md").read_text()
    return next(iter(tables.values()))


@pytest.fixture
def faces(tmp_path):
    for subject in range(1, 41):
        for number in range(1, 11):
            save(tmp_path / f"orl/s{subject}/{number}.pgm", orl(subject, number)[..., 0])
    return tmp_path / "orl"


def test_orl(faces):
    (row,) = study("orl", faces, "[rows.Tiny]")
    assert row["Training pairs"]["value"] > 0.85
    assert 0.65 < row["Unseen people"]["low"] < row["Unseen people"]["value"]
    assert list(Path("out/runs/tiny/test-0/tensorboard").glob("events.*"))
    assert Path("out/runs/tiny/test-0/mynet.curves.png").exists()


def test_nr_with_the_l1_sigmoid_loss(faces):
    rows = """
[rows.Plain]
view.front_end = "none"
loss = { contrastive = 0, l1_sigmoid = 1 }
schedule.adam_rate = 0.03
[rows.Textures]
view.front_end = "lbp+hog"
"""
    plain, textures = study("nr", faces, rows)
    assert min(plain["Accuracy"]["value"], textures["Accuracy"]["value"]) > 0.65
    gain = textures["Accuracy"]["value"] - plain["Accuracy"]["value"]
    assert textures["Against the first row"]["value"] == pytest.approx(gain)


def test_omniglot_with_arcface(tmp_path):
    for part, count in (("images_background", 6), ("images_evaluation", 2), ("all_runs", 3)):
        (tmp_path / "omniglot" / part).mkdir(parents=True)
        for folder in sorted((shared("omniglot") / part).iterdir())[:count]:
            (tmp_path / "omniglot" / part / folder.name).symlink_to(folder)
    rows = """
[rows.Tiny]
validation_ways = 5
validation_share = 0.3
family_pattern = '^[^/]+'
loss = { contrastive = 0, arcface = 1, arcface_margin = 0.1 }
"""
    tiny, pixels = study("omniglot", tmp_path / "omniglot", rows, steps=400)
    assert tiny["Unseen alphabets"]["low"] > pixels["Unseen alphabets"]["high"] > 0.05
    assert tiny["Standard runs"]["value"] > pixels["Standard runs"]["value"]


@pytest.mark.parametrize("name", ["orl", "omniglot", "nr"])
def test_the_small_scale_trains_on_no_more_than_the_published_one(name):
    small, published = (read_plan(Path(name), scale).rows for scale in (False, True))
    for row, (recipe, *_) in small.items():
        whole = published[row][0].schedule
        assert recipe.schedule.steps * recipe.schedule.batch <= whole.steps * whole.batch
