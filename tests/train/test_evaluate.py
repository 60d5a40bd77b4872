import pytest

from facelatch.models.errors import InputError
from facelatch.train.evaluate import evaluate
from facelatch.train.pairs import read_pairs
from support.data import orl, save, scene

CLEAN = "Ann\t1\t2\nAnn\t1\tBob\t2\n"


@pytest.fixture
def photos(tmp_path):
    for subject, name in enumerate(["Ann", "Bob", "Cy"], 1):
        for number in range(1, 5):
            save(tmp_path / "photos" / name / f"{name}_{number:04}.JPG", orl(subject, number))
    return tmp_path / "photos"


def pairs_from(text, photos):
    (photos / "pairs.txt").write_bytes(text.encode())
    return [(a.stem, b.stem) for a, b in read_pairs(photos / "pairs.txt", photos).pairs]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "1\t1\n" + CLEAN,
        "1\t1\nA title\n" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", "  "),
        "My test pairs 2027\n\n" + CLEAN.replace("\n", "\n\n"),
        'name;a;b;c\n"Ann";1;2;\n;;;\nAnn; 1; Bob; 2',
        "Ann,1.0,2,\nAnn,1,Bob,2.0\n",
    ],
)
def test_a_pair_list_reads_the_same_however_it_was_saved(photos, text):
    assert pairs_from(text, photos) == [("Ann_0001", "Ann_0002"), ("Ann_0001", "Bob_0002")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "Ann\t1\t9\n", "line 3.*no photo 9 of Ann"),
        (CLEAN + "Ann\t1\n", "line 3.*not a pair"),
        ("Ann\t1\tx\n" + CLEAN, "line 1.*not a pair"),
        ("10\t300\n" + CLEAN, "promising 6000 pairs"),
        (CLEAN + "Ann,1,,2\n", "line 3"),
        ("", "under two pairs"),
    ],
)
def test_a_wrong_pair_list_names_its_fault(photos, text, words):
    with pytest.raises(InputError, match=words):
        pairs_from(text, photos)


def test_a_folder_per_person_is_scored_and_a_missed_face_costs(reader, photos):
    whole = evaluate(reader, photos).summary()
    assert (whole["photos"], whole["missed"], whole["true_pairs"]) == (12, [], 18)
    assert whole["accuracy"] > 0.9
    faceless = save(photos / "Ann" / "Ann_0002.JPG", scene())
    lacking = evaluate(reader, photos).summary()
    assert lacking["missed"] == [str(faceless)]
    assert lacking["accuracy"] < whole["accuracy"] - 0.1
