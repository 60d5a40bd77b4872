"""The decision alone, on made-up sightings."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.device.access import Access
from facelatch.device.door import challenge
from facelatch.device.door.challenge import Challenge, Verdict, draw_plan
from facelatch.device.door.door import Door
from facelatch.device.door.sighting import Sighting
from facelatch.device.gallery import Person
from facelatch.device.matching import Matcher
from facelatch.device.quality import Quality
from facelatch.device.settings import DoorSettings
from facelatch.models.detection import Detection

FACES = dict(zip(["allowed", "announced", "stranger"], np.eye(3), strict=True))
FACE = Detection((100, 100, 220, 250), np.zeros((5, 2)))
FRAME = np.zeros((480, 640), np.uint8)
DRAWN = Counter(tuple(draw_plan(Random(seed), 2)) for seed in range(4800))
TURN = {"left": 0.25, "right": -0.25}


def seen(turn=0.0, who="allowed", track=1, solid=True):
    return Sighting(track, FACE, Quality(150, 150, 0.25, turn, 0), solid, FRAME, FACES[who])


@pytest.fixture(autouse=True, scope="module")
def made_up_depth():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(challenge, "relief_px", lambda _, turned: 2.0 * turned.crop)
        patch.setattr(challenge, "is_foreshortened", lambda *_: False)
        yield


def passes(plan, turns):
    trial = Challenge(0, plan, 1.0, seen(), FACES["allowed"], 0.5)
    for frame, turn in enumerate([0.0, *turns, *[0.0] * 50]):
        if isinstance(result := trial.step(frame / 10, seen(turn)), Verdict):
            return result.failure is None
    raise AssertionError("a challenge must end")


def test_all_24_plans_are_about_equally_likely():
    assert len(DRAWN) == 24
    assert max(DRAWN.values()) / DRAWN.total() < 1 / 20


@pytest.mark.parametrize("plan", DRAWN)
@pytest.mark.parametrize("reaction", [1, 5, 9])
def test_the_best_recording_for_a_plan_passes_that_plan_alone(plan, reaction):
    turns = [t for idle, side in plan for t in [0] * (10 * idle + reaction) + [TURN[side]] * 3]
    assert [other for other in DRAWN if passes(other, turns)] == [plan]


@given(st.lists(st.tuples(st.sampled_from([0, 0, 0.08, 0.12, 0.25, -0.25]), st.integers(1, 22))))
def test_no_recording_passes_two_plans(stretches):
    turns = [turn for turn, frames in stretches for _ in range(frames)]
    assert sum(passes(plan, turns) for plan in DRAWN) <= 1


ACTS = st.tuples(
    st.sampled_from(list(FACES)),
    st.integers(1, 2),
    st.booleans(),
    st.booleans(),
    st.integers(1, 60),
)


def play(thresholds, acts):
    """Each act is who, on which track, whether solid, whether they answer, and for how long."""
    rights = {"allowed": "unlock", "announced": "announce"}
    people = [Person(who, who, Access(right=right), (who,)) for who, right in rights.items()]
    matcher = Matcher(people, np.eye(3)[:2], thresholds, 1e-3)
    door, now, unlocks = Door(DoorSettings(), thresholds, Random(0)), 0.0, []
    for who, track, solid, answers, frames in acts:
        for _ in range(frames):
            now += 0.1
            sighting = seen(TURN.get(door.prompt, 0) * answers, who, track, solid)
            events = door.step(now, None, [sighting], matcher)
            unlocks += [
                (e.name, e.visit, who, solid, answers) for e in events if e.event == "unlock"
            ]
    return unlocks


def test_an_allowed_solid_head_that_answers_unlocks(reader):
    assert len(play(reader.thresholds, [("allowed", 1, True, True, 200)])) == 1


@settings(max_examples=150)
@given(st.lists(ACTS, max_size=8))
def test_nothing_else_unlocks(reader, acts):
    unlocks = play(reader.thresholds, acts)
    assert all((name, *how) == ("allowed", "allowed", True, True) for name, _, *how in unlocks)
    assert len({visit for _, visit, *_ in unlocks}) == len(unlocks)
