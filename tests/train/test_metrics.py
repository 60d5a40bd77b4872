import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.models.reader import unit
from facelatch.train.metrics import Roc, k_fold_accuracy


def test_a_missed_face_is_an_error_for_either_kind_of_pair():
    distances = np.tile([0.5, 1.4], 50)
    same, fold = distances < 1, 10
    assert k_fold_accuracy(distances, same, fold).mean() == 1
    distances[:2] = np.nan
    assert k_fold_accuracy(distances, same, fold).mean() == pytest.approx(0.98)


def test_a_fold_never_chooses_its_own_threshold():
    distances = np.array([0.1, 0.2, 0.1, 0.2, 1.1, 1.2])
    same = np.tile([True, False], 3)
    assert k_fold_accuracy(distances, same, 3)[2] == 0.5


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0.01, 0.1]))
def test_accept_rates_agree_with_counting_by_hand(seed, rate):
    random = np.random.default_rng(seed)
    person = random.integers(0, 60, 600)
    embeddings = unit(random.normal(size=(60, 16))[person] + random.normal(size=(600, 16)))
    rows, columns = np.triu_indices(600, 1)
    distances = np.linalg.norm(embeddings[rows] - embeddings[columns], axis=1)
    same = person[rows] == person[columns]
    expected = (distances[same] < np.quantile(distances[~same], rate)).mean()
    assert Roc.of_all_pairs(embeddings, person).accept_rate(rate) == pytest.approx(
        expected, abs=0.004
    )


def test_a_missed_face_lowers_the_accept_rate():
    embeddings = np.eye(2).repeat(2, 0)
    embeddings[0] = np.nan
    assert Roc.of_all_pairs(embeddings, np.array([0, 0, 1, 1])).accept_rate(0) == 0.5
