import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch.models.reader import unit
from facelatch.train.crowding import Crowd, crowd_rows
from facelatch.train.listing import NOBODY


def mean_cosine(embeddings):
    return (embeddings @ embeddings.T)[np.triu_indices(len(embeddings), 1)].mean()


def test_a_crowd_is_parted_while_its_people_and_everyone_else_stay_themselves():
    random = np.random.default_rng(0)
    faces = unit(random.normal(size=(2000, 128)))
    faces[:200] = unit(faces[:200] + unit(random.normal(size=128)))
    other_photos = unit(faces + 0.4 * unit(random.normal(size=faces.shape)))
    crowd = Crowd(faces)
    spread = crowd.spread(faces)
    assert mean_cosine(faces[:200]) > 0.45
    assert mean_cosine(spread[:200]) < 0.05
    assert (spread * crowd.spread(other_photos)).sum(1).min() > 0.8
    assert (spread * faces).sum(1)[200:].mean() > 0.97  # those at its edge move too
    assert np.linalg.norm(spread, axis=1) == pytest.approx(1)


@given(st.lists(st.integers(NOBODY, 5), min_size=1))
def test_a_crowd_has_each_person_once_and_every_unlabelled_face(owners):
    person = np.array([9, *owners])
    chosen = person[crowd_rows(np.arange(1, len(person)), person)].tolist()
    assert sorted(chosen) == [NOBODY] * owners.count(NOBODY) + sorted(set(owners) - {NOBODY})
