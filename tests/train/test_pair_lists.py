import pytest

from facelatch.models.errors import InputError
from facelatch.train.pair_lists import read_pairs
from support.data import orl, save

CLEAN = "Ann\t1\t2\nAnn\t1\tBob\t2\n"
FILES = "Ann/Ann_0001.JPG,Ann/Ann_0002.JPG{}\nAnn/Ann_0001.JPG,Bob/Bob_0002.JPG{}\n"


@pytest.fixture
def photos(tmp_path):
    for subject, name in enumerate(["Ann", "Bob", "Cy"], 1):
        for number in range(1, 5):
            save(tmp_path / "photos" / name / f"{name}_{number:04}.JPG", orl(subject, number))
    return tmp_path / "photos"


def pairs_from(text, photos):
    (photos / "pairs.txt").write_bytes(text.encode())
    listed = read_pairs(photos / "pairs.txt", photos)
    stems = [path.stem for path in listed.listing.paths()]
    return [
        (stems[a], stems[b], same)
        for (a, b), same in zip(listed.pairs.rows, listed.pairs.same, strict=True)
    ]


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
        FILES.format("", ""),
        FILES.format(",1", ",0"),
        FILES.format(",0,checked", ",1"),
        "first,second,label\r\n" + FILES.format(",Same", ",Different").replace("/", "\\"),
        ",a,b,same\n0," + FILES.format(",TRUE", ",FALSE").replace("\n", "\n1,", 1),
        FILES.format(",1.0", ",-1.0").replace(",", " "),
    ],
)
def test_a_pair_list_reads_the_same_however_it_was_saved(photos, text):
    assert pairs_from(text, photos) == [
        ("Ann_0001", "Ann_0002", True),
        ("Ann_0001", "Bob_0002", False),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "Ann\t1\t9\n", "line 3.*no photo 9 of Ann"),
        (CLEAN + "Ann\t1\n", "line 3.*not a pair"),
        ("Ann\t1\tx\n" + CLEAN, "line 1.*not a pair"),
        ("10\t300\n" + CLEAN, "promising 6000 pairs"),
        (CLEAN + "Ann,1,,2\n", "line 3"),
        (FILES.format(",1", ",maybe"), "line 2.*'maybe' is not a label"),
        (FILES.format(",0,1", ",0,0"), "line 1 has several labels"),
        (FILES.format(",1", ""), "does not label all pairs"),
        (FILES.format(",1", ",1"), "does not say whether 1 means a match"),
        (FILES.format("", "").replace("Bob/", "Bobby/"), "line 2.*has no Bobby/"),
        ("", "under two pairs"),
    ],
)
def test_a_wrong_pair_list_names_its_fault(photos, text, words):
    with pytest.raises(InputError, match=words):
        pairs_from(text, photos)


@pytest.mark.parametrize(("heading", "same"), [("is_same", True), ("different", False)])
def test_without_folders_the_heading_says_what_1_means(tmp_path, heading, same):
    for name in ("a", "b, c", "d"):
        save(tmp_path / f"{name}.png", orl(1, 1))
    text = f'left,right,{heading}\na.png,"b, c.png",1\na.png,d.png,0\n'
    assert pairs_from(text, tmp_path) == [("a", "b, c", same), ("a", "d", not same)]
