import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch.models.align import TEMPLATE, moved, similarity, warp
from facelatch.models.front_ends import hog, lbp
from facelatch.models.nr import levelled, nr
from facelatch.models.pictures import to_grey
from support.data import orl

RING = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]


def test_nr_is_the_scaled_sum_over_all_eight_robinson_kernels():
    grey = to_grey(orl(1, 1))
    padded = np.pad(grey.astype(float), 1, mode="reflect")
    shifted = [padded[y : y + 112, x : x + 92] for y, x in RING]
    weights = np.array([-1, 0, 1, 2, 1, 0, -1, -2])
    total = sum(abs(np.tensordot(np.roll(weights, turn), shifted, 1)) for turn in range(8))
    assert abs(nr(grey) - 255 * (total - total.min()) / np.ptp(total)).max() <= 0.51


def test_a_blank_picture_has_no_edges():
    assert not nr(np.full((8, 8), 90, np.uint8)).any()


def test_a_dim_face_is_levelled_like_a_bright_one():
    grey = to_grey(orl(1, 1))
    assert cv2.absdiff(levelled(grey), levelled(grey // 4)).mean() < 2


@given(st.floats(-180, 180), st.floats(0.2, 20), st.floats(-500, 500))
def test_alignment_undoes_any_turn_scale_and_shift(degrees, scale, shift):
    landmarks = moved(TEMPLATE, cv2.getRotationMatrix2D((0, 0), degrees, scale)) + shift
    assert moved(landmarks, similarity(landmarks, TEMPLATE)) == pytest.approx(TEMPLATE, abs=1e-3)


@pytest.mark.parametrize("scale", [1, 0.5, 0.2, 0.1])
def test_shrinking_keeps_places_exact(scale):
    picture = np.zeros((1200, 1200), np.uint8)
    cv2.circle(picture, (400, 300), 60, 255, -1)
    moments = cv2.moments(warp(picture, np.array([[scale, 0, 7], [0, scale, 9]], float), 500))
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert centre == pytest.approx((400 * scale + 7, 300 * scale + 9), abs=0.05)


def test_shrinking_averages_noise_away():
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1000), np.uint8)
    assert warp(noise, np.eye(2, 3) * 0.11, 100)[2:, 2:].std() < noise.std() / 6


def test_lbp_sets_a_bit_for_each_neighbour_that_is_as_bright():
    patch = np.array([[9, 1, 5], [1, 5, 1], [1, 1, 9]], np.uint8)
    assert lbp(patch)[1, 1] == 0b00010101


@pytest.mark.parametrize("degrees", [0, 40, 100, 160])
def test_hog_finds_the_direction_of_a_ramp_at_any_contrast(degrees):
    down, across = np.mgrid[-16:16, -16:16]
    ramp = across * np.cos(np.radians(degrees)) + down * np.sin(np.radians(degrees))
    strong, weak = (hog((128 + gain * ramp).astype(np.uint8))[16, 16] for gain in (5.5, 3))
    assert strong.argmax() == weak.argmax() == degrees // 20
    assert weak.max() > 0.7 * strong.max()


@given(st.floats(0.06, 2), st.floats(-180, 180), st.floats(-300, 900), st.floats(-300, 700))
def test_reading_only_a_part_gives_what_warping_the_whole_would(scale, degrees, x, y):
    down, across = np.mgrid[:480, :640]
    ramp = (across / 5 + down / 4).astype(np.uint8)
    matrix = cv2.getRotationMatrix2D((x, y), degrees, scale)
    matrix[:, 2] += (24 - x, 24 - y)
    whole = cv2.warpAffine(ramp, matrix, (48, 48), borderMode=cv2.BORDER_REPLICATE)
    part = warp(cv2.merge([ramp] * 3), matrix, 48, cv2.BORDER_REPLICATE, grey=True)
    assert cv2.absdiff(part, whole).max() <= 5
    needed = slice(8, 48), slice(4, 30)
    less = warp(cv2.merge([ramp] * 3), matrix, 48, cv2.BORDER_REPLICATE, grey=True, needed=needed)
    assert cv2.absdiff(less, whole)[needed].max() <= 5
