import io
import math

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from facelatch.device import EnrollmentRefused, Verifier
from facelatch.models.errors import InputError
from support.data import at_door, orl, portrait, pose, save, scene

# What a camera stores, so that each EXIF orientation turns it upright again.
STORED_AS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
STORED_AS |= {6: "ROTATE_90", 7: "TRANSVERSE", 8: "ROTATE_270"}


def names(verifier, picture):
    return [face.name for face in verifier.identify(picture)]


def pillow_portrait():
    return Image.fromarray(portrait()[..., ::-1])


def test_one_photo_enrolls_and_strangers_stay_unknown(verifier):
    for subject in range(1, 11):
        verifier.enroll(f"s{subject}", orl(subject, 1))
    found = {(s, n): names(verifier, at_door(s, n)) for s in range(1, 41) for n in range(2, 6)}
    assert all(set(got) <= {None, f"s{subject}"} for (subject, _), got in found.items())
    assert sum(got == [f"s{subject}"] for (subject, _), got in found.items()) >= 32


def test_faces_have_a_box_landmarks_and_a_unit_embedding(verifier):
    (face,) = verifier.faces(at_door(1, 1))
    x0, y0, x1, y1 = face.box
    assert ((face.landmarks > (x0, y0)) & (face.landmarks < (x1, y1))).all()
    assert np.linalg.norm(face.embedding) == pytest.approx(1)
    assert verifier.identify(at_door(1, 1))[0].distance == math.inf


def test_a_near_tie_names_neither(verifier):
    verifier.enroll("Ada", orl(5, 1))
    assert names(verifier, orl(5, 2)) == ["Ada"]
    verifier.enroll("Twin", orl(5, 1))
    assert names(verifier, orl(5, 2)) == [None]


def test_two_references_of_one_person_are_no_tie_and_tighten_the_threshold(verifier):
    verifier.enroll("Ada", orl(5, 1))
    embedding = verifier.faces(orl(5, 3))[0].embedding
    one = verifier.matcher().match(embedding)
    assert len(verifier.enroll(" ada ", orl(5, 2), orl(5, 1)).references) == 2
    two = verifier.matcher().match(embedding)
    assert two.person.name == "Ada"
    assert two.threshold < one.threshold


def test_another_process_s_changes_count_at_once(verifier, home):
    other = Verifier(home)
    assert names(verifier, orl(5, 2)) == [None]
    person = other.enroll("Ada", orl(5, 1))
    assert names(verifier, orl(5, 2)) == ["Ada"]
    other.gallery.remove(person.id)
    assert names(verifier, orl(5, 2)) == [None]


@pytest.mark.parametrize(
    ("photo", "reason"),
    [
        (scene, "no face"),
        (lambda: scene((orl(1, 1), 50, 100, 240), (orl(2, 2), 350, 100, 210)), "several faces"),
        (lambda: scene((orl(1, 1), 300, 200, 44)), "too small"),
        (lambda: portrait() // 8, "too dark"),
        (lambda: cv2.GaussianBlur(portrait(), (0, 0), 7), "blurred"),
        (lambda: pose(1, 1, 45), "turned"),
        (lambda: pose(2, 1, -45), "turned"),
    ],
)
def test_a_poor_photo_is_refused_with_its_reason(verifier, photo, reason):
    with pytest.raises(ValueError, match=reason) as refusal:
        verifier.enroll("Ada", orl(1, 1), photo())
    assert refusal.type is EnrollmentRefused
    assert verifier.gallery.people() == []


def test_a_small_face_behind_does_not_stop_enrollment(verifier):
    verifier.enroll("Ada", scene((orl(5, 1), 50, 100, 300), (orl(2, 2), 450, 100, 90)))
    assert names(verifier, orl(5, 2)) == ["Ada"]


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("suffix", [".JPG", ".heic"])
def test_a_rotated_phone_photo_reads_upright(verifier, tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = pillow_portrait().transpose(Image.Transpose[STORED_AS[orientation]])
    path = tmp_path / f"phone{suffix}"
    if suffix == ".heic":
        photo = pillow_heif.from_bytes("RGB", stored.size, stored.tobytes())
        photo.save(path, exif=exif.tobytes(), enc_params={"preset": "ultrafast"})
    else:
        stored.save(path, exif=exif, quality=95)
    (face,), (upright,) = verifier.faces(path), verifier.faces(portrait())
    assert face.landmarks == pytest.approx(upright.landmarks, abs=5)


def test_a_fifty_megapixel_photo_gives_boxes_in_its_own_pixels(verifier, tmp_path):
    verifier.enroll("Grace", portrait())
    path = save(tmp_path / "large.jpg", cv2.resize(portrait(), None, fx=13, fy=13))
    (large,), (small,) = verifier.identify(path), verifier.identify(portrait())
    assert large.name == "Grace"
    assert np.array(large.box) / 13 == pytest.approx(small.box, abs=20)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("L", "PNG"),
        ("RGBA", "PNG"),
        ("P", "GIF"),
        ("CMYK", "JPEG"),
        ("I;16", "PNG"),
        ("RGB", "WEBP"),
    ],
)
def test_any_kind_of_picture_gives_the_same_name(verifier, mode, kind):
    verifier.enroll("Grace", portrait())
    image = pillow_portrait()
    deep = Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257)
    (deep if mode == "I;16" else image.convert(mode)).save(file := io.BytesIO(), kind)
    assert names(verifier, io.BytesIO(file.getvalue())) == ["Grace"]


@pytest.mark.parametrize(
    "bad", [None, np.zeros((9, 9, 3)), np.zeros((0, 0, 3), np.uint8), np.zeros(5, np.uint8)]
)
def test_a_wrong_array_is_explained(verifier, bad):
    with pytest.raises(InputError, match="Give a picture"):
        verifier.identify(bad)


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "x" * 65, "\x1b[2J"])
def test_a_wrong_name_is_refused(verifier, name):
    with pytest.raises(InputError, match="cannot be a name"):
        verifier.enroll(name, orl(5, 1))
