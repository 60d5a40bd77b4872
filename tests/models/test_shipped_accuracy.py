"""The shipped bundle's promises, on test sets that it was never trained or tuned on."""

import pytest

from facelatch.device import Verifier
from support.data import pose, shared
from support.processes import facelatch, json_lines


def test_lfw_from_whole_photos(tmp_path):
    (figures,) = json_lines(facelatch("eval", shared("lfw"), "--json"))
    assert (figures["photos"], figures["pairs"], figures["true_pairs"]) == (7701, 6000, 8101)
    assert figures["accuracy"] >= 0.975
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
    assert sum(named[person, 0, 0] for person in range(1, 11)) >= 7
    assert sum(hit for (_, pan, _), hit in named.items() if pan == 0) >= 21
