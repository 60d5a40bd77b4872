import math

import numpy as np
import pytest

from facelatch.train import losses
from facelatch.train.listing import NOBODY
from facelatch.train.muon import rates
from facelatch.train.recipe import Round, Schedule


def floats(*values):
    return np.array(values, np.float32)


def test_contrastive_pulls_a_match_and_pushes_others_to_the_margin():
    embeddings = floats([0], [0.5], [0], [0.25], [0], [3], [0], [9])
    person = np.array([1, 1, 1, 2, 1, 2, NOBODY, NOBODY])
    assert float(losses.contrastive(embeddings, person, 1)) == pytest.approx((0.25 + 0.5625) / 3)


def test_l1_sigmoid_counts_only_partners_when_pairs_are_separate():
    logits, person = floats([2], [50], [-1]), np.array([1, 1, 2, 3])
    expected = (math.log1p(math.exp(-2)) + math.log1p(math.exp(-1))) / 2
    assert float(losses.l1_sigmoid(logits, person, 2)) == pytest.approx(expected)
    assert float(losses.l1_sigmoid(logits, person, 1)) > 16


def test_arcface_adds_its_margin_to_the_angle_of_the_right_person():
    cosines, person = floats([math.cos(0.5), 0.6], [0, 0]), np.array([0, NOBODY])
    expected = math.log1p(math.exp(10 * (0.6 - math.cos(0.8))))
    assert float(losses.arcface(cosines, person, 0.3, 10)) == pytest.approx(expected, rel=1e-4)


def test_the_nr_paper_s_schedule():
    schedule = Schedule(steps=5000, adam_rate=1e-3, warmup_steps=0, decay_share=0, drop_to=0.47)
    seen = [float(rates(step, schedule)[1]) for step in (0, 399, 400, 800)]
    assert seen == pytest.approx([1e-3, 1e-3, 0.47e-3, 0.47**2 * 1e-3])


def test_a_further_round_rises_and_falls_at_its_own_rate():
    later = Round(steps=100, muon_rate=0.5, warmup_steps=9, decay_share=0.5)
    schedule = Schedule(steps=100, muon_rate=1, warmup_steps=0, decay_share=0.5, then=(later,))
    seen = [float(rates(step, schedule)[0]) for step in (0, 75, 104, 130, 175)]
    assert seen == pytest.approx([1, 0.5, 0.25, 0.5, 0.25])
