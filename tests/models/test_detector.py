import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.models.align import moved
from facelatch.models.finder import IN_FRAMES, IN_PHOTOS
from facelatch.models.pictures import to_grey
from facelatch.models.reader import FaceReader
from support.data import at_door, orl, portrait, scene


@pytest.fixture(scope="module", params=["auto", "int8.tflite"])
def reader(request):
    """On x86 the two have different finders, and the second is a board's."""
    return FaceReader(runtime=request.param)


@pytest.fixture(scope="module")
def subjects(reader):
    photos = [to_grey(photo) for photo in (portrait(), *(orl(n, 1) for n in range(1, 20)))]
    return [(photo, reader.main_face(photo)) for photo in photos]


def test_landmarks_lie_on_the_eyes(subjects):
    assert subjects[0][1].landmarks[:2] == pytest.approx(np.array([[225, 190], [305, 187]]), abs=12)


@pytest.mark.parametrize("share", [0.1, 0.17, 0.3, 0.45, 0.7, 0.95])
@pytest.mark.parametrize("degrees", [-30, 0, 30])
@pytest.mark.parametrize("light", [1, 0.15])
def test_finds_faces_at_any_size_tilt_and_light(reader, subjects, share, degrees, light):
    found = 0
    for photo, known in subjects:
        scale, middle = share * 480 / known.height, known.landmarks.mean(0)
        matrix = cv2.getRotationMatrix2D(middle.tolist(), degrees, scale)
        matrix[:, 2] += (320, 250) - middle
        grey = cv2.GaussianBlur(photo, (0, 0), 0.4 / scale)
        frame = (cv2.warpAffine(grey, matrix, (640, 480), borderValue=90) * light).astype(np.uint8)
        for face in reader.detector.detect(frame, IN_FRAMES):
            assert abs(face.landmarks - moved(known.landmarks, matrix)).max() < 0.1 * share * 480
            assert 0.7 < face.height / (share * 480) < 1.4
            found += 1
    assert found >= (18 if share == 0.1 and degrees else 19)


def test_finds_each_of_several_faces_largest_first(reader):
    frame = scene((orl(1, 1), 20, 60, 120), (orl(2, 2), 160, 40, 300), (orl(3, 2), 440, 200, 190))
    noses = [face.landmarks[2, 0] for face in reader.detector.detect(to_grey(frame), IN_FRAMES)]
    assert noses == pytest.approx([283, 518, 69], abs=30)  # the middle of each photo


def test_follows_a_face_from_where_it_was(reader):
    before = to_grey(at_door(1, 1))
    (face,) = reader.detector.detect(before, IN_FRAMES)
    followed = reader.detector.refine(np.roll(before, 20, 1), face)
    assert followed.landmarks == pytest.approx(face.landmarks + np.array([20, 0]), abs=4)


@settings(max_examples=40)
@given(st.integers(1, 900), st.integers(1, 900), st.sampled_from([IN_FRAMES, IN_PHOTOS]))
def test_noise_of_any_shape_holds_no_face(reader, height, width, smallest):
    noise = np.random.default_rng(height).integers(0, 256, (height, width), np.uint8)
    assert reader.detector.detect(noise, smallest) == []
