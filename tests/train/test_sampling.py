from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch.train import one_shot
from facelatch.train.listing import NOBODY, Listing
from facelatch.train.recipe import EmbedderRecipe, Losses
from facelatch.train.sampling import Sampler, Split, neighbour_pairs, random_pairs

PERSON = np.arange(40).repeat(10)
ROWS = np.arange(400)


@pytest.mark.parametrize(
    ("names", "owners"),
    [
        (
            ["53_Ann_Lee_0001.jpg", "54_Ann_Lee_0001.JPG", "20_Bo_0011.jpg"],
            ["Ann_Lee"] * 2 + ["Bo"],
        ),
        (["Ann/12_IMG_0001.jpg", "Bo/13_IMG_0002.jpg"], ["Ann", "Bo"]),
        (
            ["Greek/character01/a.png", "Latin/character01/a.png"],
            ["Greek/character01", "Latin/character01"],
        ),
        (["a.jpg", "Unlabelled/x/a.jpg", "Bo/a.jpg"], [None, None, "Bo"]),
    ],
)
def test_whose_each_picture_is(names, owners):
    listing = Listing.of(Path(), names)
    assert [None if n == NOBODY else listing.people[n] for n in listing.person] == owners


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 5)), min_size=1), st.floats(0.01, 0.5))
def test_no_family_is_on_both_sides_of_a_split(members, share):
    names = [f"F{family}/M{member}/{n}.jpg" for n, (family, member) in enumerate(members)]
    held = Listing.of(Path(), names).held_back(share, r"F\d+")
    family = np.array(members)[:, 0]
    assert not set(family[held]) & set(family[~held])


def test_orl_gives_the_tutorial_s_720_pairs():
    pairs = neighbour_pairs(ROWS, PERSON, np.random.default_rng(0), 10_000)
    first, second = pairs.rows.T
    assert (len(pairs), pairs.same.sum()) == (720, 360)
    assert (second[pairs.same] == first[pairs.same] + 1).all()
    assert ((PERSON[first] == PERSON[second]) == pairs.same).all()


def test_random_pairs_are_half_matches_without_repeats():
    pairs = random_pairs(ROWS, PERSON, np.random.default_rng(0), 3000)
    assert len(np.unique(pairs.rows[pairs.same], axis=0)) == 1500
    assert (np.equal(*PERSON[pairs.rows.T]) == pairs.same).all()


def test_an_epoch_shows_each_listed_pair_once_with_its_label():
    pairs = neighbour_pairs(ROWS, PERSON, random := np.random.default_rng(0), 10_000)
    sampler = Sampler(EmbedderRecipe(), PERSON, Split.of_pairs(pairs, pairs), taught=False)
    rows, person = map(
        np.concatenate, zip(*(sampler.draw(random, 96, s) for s in range(15)), strict=True)
    )
    assert sorted(rows.reshape(-1, 2).tolist()) == sorted(pairs.rows.tolist())
    assert (person == PERSON[rows]).all()


@pytest.mark.parametrize("size", [2, 64])
def test_about_half_of_separate_pairs_match(size):
    recipe, random = EmbedderRecipe(loss=Losses(pairs="separate")), np.random.default_rng(0)
    sampler = Sampler(recipe, PERSON, Split(ROWS, ROWS), taught=False)
    person = np.concatenate([sampler.draw(random, size, step)[1] for step in range(100)])
    assert (person[::2] == person[1::2]).mean() == pytest.approx(0.5, abs=0.05)


def test_a_taught_run_pairs_its_share_of_a_batch_from_the_given_step():
    recipe = EmbedderRecipe(loss=Losses(identities_from=5, paired_share=0.25))
    sampler, random = Sampler(recipe, PERSON, Split(ROWS, ROWS), True), np.random.default_rng(0)
    assert (sampler.draw(random, 800, 4)[1] == NOBODY).all()
    matches = np.equal(*sampler.draw(random, 800, 5)[1].reshape(-1, 2).T)
    assert matches[:100].all()
    assert matches[100:].mean() < 0.1


def test_one_shot_is_chance_for_noise_nothing_for_ties_and_whole_for_an_oracle():
    tasks = one_shot.draw_tasks(PERSON, 5, 1000)
    assert (tasks[:, 0] != tasks[:, 1]).all()
    assert 160 < one_shot.solved(np.random.default_rng(0).normal(size=(400, 8)), tasks) < 240
    assert one_shot.solved(np.zeros((400, 8)), tasks) == 0
    assert one_shot.solved(np.eye(40)[PERSON], tasks) == 1000
