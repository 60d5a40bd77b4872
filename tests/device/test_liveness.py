"""Who gets in. The limits were tuned on people 1 to 5 of `turns` only."""

import itertools
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from facelatch.device import Verifier
from facelatch.device.access import Access
from facelatch.device.cameras.recorded import VideoFile
from facelatch.device.door import door as door_module
from facelatch.device.matching import Match, Matcher
from facelatch.device.passive import PassiveCheck
from facelatch.models.errors import InputError
from support.data import orl, pose, shared, video_frames
from support.doorway import FPS, Doorway, head, kinds
from support.prints import Print

SLOWEST_PLAN = [(1, "left"), (1, "right")]


@pytest.fixture
def forced(verifier, monkeypatch):
    """Every face matches, and stays the same face, so only liveness can keep it out."""
    person = verifier.enroll("Ada", orl(5, 1))
    monkeypatch.setattr(Matcher, "match", lambda *_: Match(person, 0.0, 2.0))
    monkeypatch.setattr(type(verifier.reader.thresholds), "distance", lambda *_: 2.0)
    return verifier


@pytest.fixture
def door(verifier, monkeypatch):
    monkeypatch.setattr(door_module, "draw_plan", lambda *_: SLOWEST_PLAN)
    verifier.enroll("Ada", pose(1, 1))
    with Doorway(verifier) as door:
        yield door


def failure(events):
    assert not kinds(events, "unlock")
    return next(event.reason for event in events if event.event == "spoof")


@pytest.mark.parametrize(("enrolled", "played"), [(1, 2), (2, 1)])
def test_nine_of_ten_get_in_within_five_seconds(tmp_path, monkeypatch, enrolled, played):
    monkeypatch.setattr(door_module, "draw_plan", lambda *_: SLOWEST_PLAN)
    admitted = []
    for person in range(1, 11):
        verifier = Verifier(tmp_path / str(person))
        verifier.enroll("Ada", pose(person, enrolled))
        with Doorway(verifier) as door:
            admitted.append(bool(kinds(door.answer(head(person, played), seconds=5), "unlock")))
    assert sum(admitted) >= 9, admitted


def test_a_long_stay_is_one_unlock_and_only_that_event_claims_life(door):
    door.answer(head(1, 2))
    door.answer(head(1, 2), seconds=10)
    assert [(event.event, event.live) for event in door.events] == [
        ("recognised", False),
        ("challenge", False),
        ("challenge", False),
        ("unlock", True),
    ]


@pytest.mark.parametrize(
    ("manner", "reason"),
    [
        ({"pans": ()}, "did not turn in time"),
        ({"reaction_s": 1.3}, "did not turn in time"),
        ({"pans": (-15, -30, -30)}, "turned the wrong way"),
        ({"pans": (30,) * 50}, "did not turn back"),
        ({"pans": (30, 30, 30, 30, 0, 0, -30, -30, -30)}, "turned before the prompt"),
    ],
)
def test_a_wrong_answer_fails(door, manner, reason):
    assert failure(door.answer(head(1, 2), seconds=8, **manner)) == reason


def test_someone_else_cannot_do_the_turning_for_a_photo(door):
    events = door.answer(lambda pan: pose(3, 2, pan) if pan else pose(1, 2), pans=(30, 45, 45, 30))
    assert failure(events) == "the face changed"


def test_leaving_in_mid_challenge_counts_as_a_failure(door):
    door.show(pose(1, 2), 1)
    assert failure(door.leave()) == "the face left the view"


@pytest.mark.parametrize("change", ["announce", "remove", "expire"])
def test_a_right_that_ends_in_mid_challenge_opens_nothing(door, change):
    gallery = door.service.verifier.gallery
    door.show(pose(1, 2), 0.8)
    ada = gallery.person("Ada").id
    if change == "remove":
        gallery.remove(ada)
    else:
        gallery.update(
            ada,
            access=Access(right="announce") if change == "announce" else Access(until="2020-01-01"),
        )
    assert not kinds(door.answer(head(1, 2)), "challenge", "unlock")


def test_no_nuaa_print_unlocks_even_when_recognition_is_forced(forced):
    clips = sorted((shared("nuaa") / "print").iterdir())
    challenged = 0
    for seed, clip in enumerate(clips):
        with Doorway(forced, seed) as door:
            frames = list(VideoFile(clip).frames())
            for lap in range(2):
                for frame in frames:
                    door.events += door.service.step(
                        replace(frame, at_s=frame.at_s + lap * len(frames) / 5)
                    )
        assert not kinds(door.events, "unlock"), clip
        challenged += bool(kinds(door.events, "spoof"))
    assert len(clips) == 55
    assert challenged >= 45


def test_no_nuaa_print_unlocks_for_the_person_shown(tmp_path):
    recognised = 0
    for clip in sorted((shared("nuaa") / "print").iterdir()):
        verifier = Verifier(tmp_path / clip.name[:4])
        sources = [*sorted(shared("nuaa").glob(f"live/{clip.name[:4]}*")), clip]
        for picture in itertools.chain(*map(video_frames, sources)):
            try:
                if verifier.gallery.people() or verifier.enroll("Ada", picture):
                    break
            except InputError:
                continue
        with Doorway(verifier) as door:
            events = [e for frame in VideoFile(clip).frames() for e in door.service.step(frame)]
        assert not kinds(events, "unlock"), clip
        recognised += bool(kinds(events, "recognised"))
    assert recognised >= 20


def test_200_stills_that_answer_the_prompts_stay_out(forced, monkeypatch):
    """The holder sees each prompt, and turns the picture to the right side at the right time."""
    monkeypatch.setattr(
        door_module, "draw_plan", lambda random, _: [(0, random.choice(["left", "right"]))] * 2
    )
    outcomes = {}
    for seed in range(200):
        random = np.random.default_rng(seed)
        photo = pose(seed % 10 + 1, seed // 10 % 2 + 1)
        picture = Print.drawn(random, photo, forced.faces(photo)[0].landmarks)
        reach, still = random.uniform(1, 2), picture.view()

        def view(pan, picture=picture, random=random, reach=reach, still=still):
            pitch, roll, *shift = random.normal(0, 4, 4)
            return picture.view(-pan * reach, pitch, roll, shift) if pan else still

        with Doorway(forced, seed) as door:
            last = door.answer(view, reaction_s=0.2, pans=(15, 24, 30, 30, 24, 15))[-1]
            outcomes[seed] = last.event, last.reason
    assert {seed: event for seed, (event, _) in outcomes.items() if event != "spoof"} == {}
    assert [reason for _, reason in outcomes.values()].count("the face moved like a picture") >= 20


def test_a_looped_recording_seldom_gets_in(forced):
    entries = 0
    for seed in range(100):
        random = Random(seed)
        rest = [0] * random.randint(4, 18)
        loop = [*rest, -15, -30, -30, -30, -15, *rest, 15, 30, 30, 30, 15]
        with Doorway(forced, seed) as door:
            for pan in itertools.islice(
                itertools.cycle(loop), random.randrange(len(loop)), 30 * FPS
            ):
                if kinds(door.show(pose(seed % 10 + 1, 2, pan)), "unlock", "spoof"):
                    break
        entries += bool(kinds(door.events, "unlock"))
    assert entries <= 5


def test_each_failure_locks_out_for_longer_even_in_a_new_visit(door):
    waits = []
    for _ in range(4):
        (spoof,) = [e for e in door.answer(head(1, 2), seconds=30, pans=()) if e.event == "spoof"]
        waits.append(spoof.wait_s)
        door.leave(3)
    assert waits == pytest.approx([2, 4, 8, 16])
    assert kinds(door.answer(head(1, 2), seconds=10)) == [("recognised", "Ada"), ("wait", "Ada")]


def test_the_owner_s_minifasnet_tells_prints_from_people(verifier):
    check, live_share = PassiveCheck(shared("peers") / "minifasnet_v2_2.7.onnx"), {}
    for kind in ("live", "print"):
        frames = [next(video_frames(clip)) for clip in (shared("nuaa") / kind).iterdir()]
        boxes = [(f, np.array(face.box, float)) for f in frames for face in verifier.faces(f)[:1]]
        live_share[kind] = np.mean([check.score(*pair) >= 0.5 for pair in boxes])
    assert live_share["live"] > live_share["print"] + 0.3


def test_a_passive_check_that_sees_a_picture_keeps_the_door_locked(home, monkeypatch):
    model = shared("peers") / "minifasnet_v2_2.7.onnx"
    (home / "config.toml").write_text(f"door.passive_model = '{model}'")
    monkeypatch.setattr("facelatch.device.passive.LIVE_CLASS", 0)  # it now calls a head a print
    verifier = Verifier(home)
    verifier.enroll("Ada", pose(1, 1))
    with Doorway(verifier) as door:
        assert failure(door.answer(head(1, 2))) == "the passive check saw a picture"
