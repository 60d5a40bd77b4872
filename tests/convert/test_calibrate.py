import numpy as np
import pytest
from scipy import stats

from facelatch.convert.calibrate import fit_thresholds
from facelatch.convert.check import checked_drift
from facelatch.convert.cross_validation import cross_validate
from facelatch.models.errors import InputError
from facelatch.models.reader import unit


def strangers(dimensions, pairs, seed=0):
    """Distances between random directions, whose true tail is known."""
    half = (dimensions - 1) / 2
    return 2 * np.sqrt(np.random.default_rng(seed).beta(half, half, pairs))


def true_rate(dimensions, distance):
    return stats.beta.cdf(distance**2 / 4, (dimensions - 1) / 2, (dimensions - 1) / 2)


@pytest.mark.parametrize("rate", [1e-2, 1e-3, 1e-4, 1e-6])
def test_thresholds_hold_with_room_to_spare_beyond_the_measured_pairs(rate):
    thresholds = fit_thresholds([strangers(64, 50_000)])
    assert thresholds.measured_down_to == 8e-4
    assert rate / 20 < true_rate(64, thresholds.distance(rate)) < rate / 2


def test_the_group_that_looks_most_alike_sets_the_threshold():
    thresholds = fit_thresholds([strangers(128, 50_000), strangers(32, 50_000)])
    assert true_rate(32, thresholds.distance(1e-3)) < 4e-4


def test_too_few_strangers_are_refused():
    with pytest.raises(InputError, match="Only 50 pairs"):
        fit_thresholds([strangers(64, 50)])


@pytest.mark.parametrize("answer", [np.array([1.0, 0.5]), np.array([np.nan, 0])])
def test_drifting_answers_are_refused(answer):
    with pytest.raises(InputError, match="drifts from the Keras model"):
        checked_drift("mynet", "int8.onnx", lambda _: answer, [None], [np.array([1.0, 0])])


def test_cross_validation_counts_strangers_who_did_not_set_the_thresholds():
    random = np.random.default_rng(0)
    groups = {name: unit(random.normal(size=(600, n))) for name, n in (("alike", 24), ("not", 128))}
    results = {(r.group, r.enrolled): r for r in cross_validate(groups)}
    worst = results["alike", 1]
    assert 1.25e-4 < worst.rate < worst.upper_bound < 5e-4
    assert results["not", 50].rate == 0 < results["not", 50].upper_bound
