"""The challenge alone, on made-up sightings."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch.device.door.challenge import Challenge, Verdict, draw_plan
from support.sightings import FACES, TURN, seen

DRAWN = Counter(tuple(draw_plan(Random(seed), 2)) for seed in range(4800))
pytestmark = pytest.mark.usefixtures("made_up_depth")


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
