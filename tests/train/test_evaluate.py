import pytest

from facelatch.train.evaluate import evaluate
from support.data import orl, save, scene, shared
from support.processes import error_line, facelatch, json_lines


def people(folder, name):
    for subject, person in enumerate(["Ann_Lee", "Bob", "Cy_de_Ray"], 1):
        for number in range(1, 5):
            save(folder / name.format(person=person, number=number), orl(subject, number))
    return folder


def test_a_folder_per_person_is_scored_and_a_missed_face_costs(reader, tmp_path):
    photos = people(tmp_path / "photos", "{person}/{number}.JPG")
    whole = evaluate(reader, photos, ways=(3,)).summary()
    assert (whole["photos"], whole["missed"], whole["true_pairs"]) == (12, [], 18)
    assert min(whole["accuracy"], whole["one_shot"][3]) > 0.9
    faceless = save(photos / "Bob" / "2.JPG", scene())
    lacking = evaluate(reader, photos, ways=(3,)).summary()
    assert lacking["missed"] == [str(faceless)]
    assert lacking["accuracy"] < whole["accuracy"] - 0.1
    assert lacking["one_shot"][3] < whole["one_shot"][3] - 0.1


def test_cacd_s_flat_names_score_as_folders_do(reader, tmp_path):
    flat = people(tmp_path / "flat", "5{number}_{person}_0001.png")
    nested = people(tmp_path / "nested", "{person}/{number}.png")
    assert evaluate(reader, flat).summary() == evaluate(reader, nested).summary()


def test_pairs_without_names_are_judged_by_their_labels_alone(reader, tmp_path):
    people(tmp_path, "{person}{number}.png")
    rows = [f"Bob{n}.png,Bob1.png,same\nBob{n}.png,Ann_Lee1.png,different\n" for n in (2, 3, 4)]
    (tmp_path / "pairs.csv").write_text("".join(rows))
    figures = evaluate(reader, tmp_path, tmp_path / "pairs.csv").summary()
    assert (figures["true_pairs"], figures["false_pairs"], figures["accuracy"]) == (3, 3, 1)


def test_bad_conditions_cost_matches_and_the_photos_as_taken_cost_none(tmp_path):
    for subject in range(1, 41):
        for number in range(1, 5):
            save(tmp_path / "photos" / str(subject) / f"{number}.png", orl(subject, number))
    (figures,) = json_lines(facelatch("eval", "photos", "--conditions", "--json"))
    accepted = {name: result["accepted"] for name, result in figures["conditions"].items()}
    assert figures["conditions"]["as taken"]["true_pairs"] == 40 * 4 * 3
    assert accepted["as taken"] == pytest.approx(figures["accepted_at"]["1e-03"], abs=0.05)
    assert 0.5 < accepted["dark"] < accepted["as taken"]


def test_strangers_are_tried_by_group_and_a_teacher_leaves_out_repeats(tmp_path):
    for subject in range(1, 17):
        save(
            tmp_path / "crowd" / ("odd", "even")[subject % 2 == 0] / f"{subject}.png",
            orl(subject, 1),
        )
    save(tmp_path / "crowd" / "odd" / "again.png", orl(3, 2))

    def close_pairs(*words):
        (figures,) = json_lines(facelatch("eval", "--strangers", "crowd", "--json", *words))
        alone = [result for result in figures["false_accepts"] if result["enrolled"] == 1]
        return {result["group"]: (result["close_pairs"], result["pairs"]) for result in alone}

    assert close_pairs() == {"even": (0, 28), "odd": (1, 36)}
    assert "1 of 36" in facelatch("eval", "--strangers", "crowd").stdout
    teacher = shared("peers") / "esp_mbf.onnx"
    assert close_pairs("--repeats-by", teacher)["odd"] == (0, 28)
    save(tmp_path / "crowd" / "odd" / "once more.png", orl(3, 3))
    assert "2 of 18" in error_line("eval", "--strangers", "crowd", "--repeats-by", teacher)


def test_a_folder_per_person_is_refused_as_strangers(tmp_path):
    save(tmp_path / "crowd" / "Ann" / "1.png", orl(1, 1))
    assert "Ann shows one person" in error_line("eval", "--strangers", "crowd")
