import pytest

from facelatch.device.door import challenge


@pytest.fixture(scope="module")
def made_up_depth():
    """For `support.sightings`, which say whether they are solid."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(challenge, "relief_px", lambda _, turned: 2.0 * turned.solid)
        patch.setattr(challenge, "is_foreshortened", lambda *_: False)
        yield
