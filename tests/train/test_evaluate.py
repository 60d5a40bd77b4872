from facelatch.train.evaluate import evaluate
from support.data import orl, save, scene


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
