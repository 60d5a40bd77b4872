"""The shipped bundle's promises, on faces that it was never trained on."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from facelatch.device import Verifier
from facelatch.models.pictures import read_photo, to_grey
from facelatch.train.listing import list_folder
from facelatch.train.recipe import read_recipe
from facelatch.train.strangers import STATED_RATE, stranger_distances
from support.data import pose, shared
from support.processes import facelatch, json_lines


def test_lfw_from_whole_photos(tmp_path):
    (figures,) = json_lines(facelatch("eval", shared("lfw"), "--json"))
    assert (figures["photos"], figures["pairs"], figures["true_pairs"]) == (7701, 6000, 8101)
    assert figures["accuracy"] >= 0.98
    assert figures["accepted_at"]["1e-04"] >= 0.82
    assert len(figures["missed"]) <= 0.001 * 7701
    assert all(v["false"] <= float(rate) for rate, v in figures["at_bundle_thresholds"].items())
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("runtime", ["litert", "onnx"])
def test_people_are_named_from_one_photo_of_another_sitting(home, runtime):
    verifier = Verifier(home, runtime=runtime)
    for person in range(1, 11):
        verifier.enroll(str(person), pose(person, 1))
    named = {}
    for person in range(1, 11):
        for pan in range(-45, 46, 15):
            for tilt in (-15, 0, 15):
                names = {face.name for face in verifier.identify(pose(person, 2, pan, tilt))}
                assert names <= {None, str(person)}
                named[person, pan, tilt] = str(person) in names
    assert sum(named[person, 0, 0] for person in range(1, 11)) >= 9
    assert sum(hit for (_, pan, _), hit in named.items() if pan == 0) >= 28
    assert sum(hit for (_, pan, _), hit in named.items() if abs(pan) <= 30) >= 131


def test_under_two_percent_of_relatives_pass_for_each_other(reader):
    recipe, listing = read_recipe(Path("mynet")), list_folder(shared("faces"))
    families = defaultdict(list)
    for row in np.flatnonzero(listing.held_back(recipe.validation_share, recipe.family_pattern)):
        if family := re.search(recipe.family_pattern, listing.names[row]):
            families[family[0]].append(row)
    distances = []
    for rows in families.values():
        embeddings = [reader.embed(to_grey(read_photo(path)[0])) for path in listing.paths(rows)]
        distances += list(stranger_distances(np.array(embeddings), listing.person[rows]))
    assert len(distances) > 5000
    assert np.mean(np.array(distances) <= reader.thresholds.distance(STATED_RATE)) < 0.02
