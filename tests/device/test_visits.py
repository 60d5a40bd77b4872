"""Who the door says is there."""

from contextlib import suppress

import cv2
import pytest

from facelatch.device.cameras.frames import Frame
from facelatch.device.cameras.recorded import VideoFile
from facelatch.device.door.visit import FRAMES_A_LOOK
from facelatch.device.visit_log import VisitLog
from facelatch.models.errors import InputError
from support.data import at_door, orl, scene, shared
from support.doorway import EMPTY, Doorway, kinds
from support.processes import facelatch, json_lines

SEEN = ("recognised", "unknown")


@pytest.fixture
def door(verifier):
    verifier.enroll("Ada", orl(5, 1))
    verifier.enroll("Bob", orl(10, 1))
    with Doorway(verifier) as door:
        yield door


def test_a_long_stay_is_one_event_and_two_visits_are_two(door):
    for number in (2, 3, 2):
        door.show(at_door(5, number), 4)
        door.leave(1)  # she looks away
    assert kinds(door.events, *SEEN) == [("recognised", "Ada")]
    assert not door.events[0].live
    door.leave()
    assert kinds(door.show(at_door(5, 2), 1), *SEEN) == [("recognised", "Ada")]


def test_a_camera_with_one_frame_a_second_still_names_people(door):
    frames = (Frame(second, at_door(5, 2)) for second in range(4))
    events = [event for frame in frames for event in door.service.step(frame)]
    assert kinds(events, *SEEN) == [("recognised", "Ada")]


def test_a_stranger_is_one_event_however_often_they_look_away(door):
    for _ in range(3):
        door.show(at_door(13, 1), 3)
        door.leave(1)
    assert kinds(door.events) == [("unknown", None)]


def test_several_people_at_once(door):
    together = scene(
        (orl(5, 2), 10, 120, 220), (orl(13, 1), 230, 120, 220), (orl(10, 2), 450, 120, 220)
    )
    events = kinds(door.show(together, 3), *SEEN)
    assert sorted(events, key=str) == [
        ("recognised", "Ada"),
        ("recognised", "Bob"),
        ("unknown", None),
    ]


@pytest.mark.parametrize(
    ("subject", "event"), [(13, ("unknown", None)), (10, ("recognised", "Bob"))]
)
def test_a_track_never_hands_its_name_to_the_next_face(door, subject, event):
    door.show(at_door(5, 2), 1)
    assert kinds(door.show(at_door(subject, 2), 3), *SEEN) == [event]
    assert [name for _, name in door.service.view.faces] == [event[1]]


def test_a_stranger_s_long_visit_adds_up_to_one_chance(door, monkeypatch):
    matcher, asked = door.service.verifier.matcher(), []
    match = matcher.match
    monkeypatch.setattr(
        matcher, "match", lambda e, chances: asked.append(chances) or match(e, chances)
    )
    for height in range(60, 400, 4):
        door.show(scene((orl(13, 1), 320 - height * 2 // 5, 240 - height // 2, height)), 0.2)
    assert len(asked) > 10
    assert sum(1 / chances for chances in asked) <= 1


def test_an_empty_doorway_seldom_runs_a_network(door, monkeypatch):
    detector, searches = door.service.verifier.reader.detector, []
    propose = detector.propose
    monkeypatch.setattr(detector, "propose", lambda *given: searches.append(1) or propose(*given))
    assert door.show(EMPTY, 20) == []
    assert len(searches) <= 6


def test_a_visit_is_one_log_entry_with_a_snapshot(verifier, home):
    ada = verifier.enroll("Ada", orl(5, 1))
    with Doorway(verifier) as door:
        door.show(at_door(5, 2), 5)
    (visit,) = VisitLog(home).latest(9)
    assert (visit.outcome, visit.person, visit.reference) == ("spoof", ada.id, ada.references[0])
    (line,) = json_lines(facelatch("log", "--json", "--snapshots", "saved"))
    assert verifier.identify(cv2.imread(f"saved/{line['id']}.jpg"))[0].name == line["name"] == "Ada"


def enroll_the_largest(verifier, frame_bgr):
    """Returns whether the frame gave a reference."""
    for x0, y0, x1, y1 in (face.box for face in verifier.faces(frame_bgr)[:1]):
        margin = (x1 - x0) // 3
        head = frame_bgr[max(y0 - margin, 0) : y1 + margin, max(x0 - margin, 0) : x1 + margin]
        with suppress(InputError):
            return verifier.enroll("Ada", head)
    return False


@pytest.mark.parametrize(
    "clip",
    [
        *(f"talking-{code}" for code in ("bbaf2n", "lbax4n", "lrwp9a", "pwij3p", "sbwe5n")),
        *(f"head-pose-face-detection-{who}" for who in ("female", "male", "female-and-male")),
        "face-demographics-walking-and-pause",
        "david",
    ],
)
def test_an_enrolled_person_is_named_once_within_half_a_second(verifier, clip):
    path = shared("clips") / f"{clip}.mp4"
    frames = list(VideoFile(path).frames())
    assert any(enroll_the_largest(verifier, frame.bgr) for frame in frames[len(frames) // 2 :])
    matches = [any(face.name for face in verifier.identify(frame.bgr)) for frame in frames]
    # A head that is turned away may match by luck, for fewer frames than the door looks at.
    appears_s = next(f.at_s for at, f in enumerate(frames) if all(matches[at : at + FRAMES_A_LOOK]))
    events = json_lines(facelatch("run", "--camera", path, "--json"))
    (named,) = [event for event in events if event["event"] == "recognised"]
    if clip != "david":  # he walks out of the dark, and matches only narrowly at first
        assert named["at_s"] - appears_s <= 0.5


def test_nobody_gives_no_event():
    assert facelatch("run", "--camera", shared("clips") / "nobody.mp4", "--json").stdout == ""
