import subprocess

import pytest

from facelatch.device.access import Access
from facelatch.device.control import answering
from support.data import at_door, orl, pose, save, scene
from support.doorway import Doorway, head, kinds, live_door
from support.processes import COMMAND, error_line, eventually, facelatch, running


@pytest.fixture
def door(verifier):
    with Doorway(verifier, board="mock") as door:
        yield door


def press(door):
    button = door.service.wiring.board.factory.pin(27)
    button.drive_low()
    button.drive_high()
    return kinds(door.leave(0.1))


def rights(door):
    return {p.name: p.access.right for p in door.service.verifier.gallery.people()}


def test_from_stranger_to_one_relay_pulse(door):
    relay = door.service.wiring.relay
    assert kinds(door.answer(head(1, 1), 3)) == [("unknown", None)]
    door.leave()
    assert press(door) == [("armed", None)]
    door.leave(20)
    assert kinds(door.show(pose(1, 1), 3), "enrolled") == [("enrolled", "Person 1")]
    assert rights(door) == {"Person 1": "unconfirmed"}
    door.leave()
    assert press(door) == [("confirmed", "Person 1")]
    assert relay.pulses == 0
    door.answer(head(1, 2))
    door.answer(head(1, 2))
    door.service.close()
    assert kinds(door.events, "unlock") == [("unlock", "Person 1")]
    assert (relay.pulses, relay.active) == (1, False)


def test_without_the_second_press_they_are_named_but_stay_out(door):
    press(door)
    door.show(at_door(5, 1), 2)
    door.leave(31)
    (event,) = door.show(at_door(5, 2), 4)
    assert (event.event, event.name, event.reason) == ("recognised", "Person 1", "not confirmed")
    assert press(door) == [("armed", None)]


def test_a_double_press_confirms_nobody_in_advance(door):
    assert press(door) + press(door) == [("armed", None)] * 2
    door.show(at_door(5, 1), 2)
    assert rights(door) == {"Person 1": "unconfirmed"}


def test_a_known_person_gains_a_reference_and_keeps_the_owner_s_choice(door):
    verifier = door.service.verifier
    verifier.gallery.update(verifier.enroll("Ada", orl(5, 1)).id, access=Access(right="announce"))
    press(door)
    assert kinds(door.show(at_door(5, 2), 2), "enrolled") == [("enrolled", "Ada")]
    assert len(verifier.gallery.person("Ada").references) == 2
    assert press(door) == [("armed", None)]
    assert rights(door) == {"Ada": "announce"}


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (scene, "nobody came close"),
        (lambda: scene((orl(5, 1), 300, 200, 64)), "nobody came close"),
        (lambda: scene((orl(5, 1), 50, 100, 240), (orl(10, 1), 350, 100, 220)), "several faces"),
        (lambda: at_door(5, 1) // 7, "too dark"),
    ],
)
def test_a_capture_gives_up_after_half_a_minute(door, picture, reason):
    press(door)
    door.leave(26)
    (failed,) = [e for e in door.show(picture(), 5) if e.event == "capture_failed"]
    assert reason in failed.reason
    assert failed.at_s == pytest.approx(30, abs=0.3)
    assert rights(door) == {}


def test_lights_and_beeps_tell_the_sides_apart(door):
    pins = door.service.wiring.board.factory
    door.service.verifier.enroll("Ada", orl(5, 1))
    while not door.service.door.prompt:
        door.show(at_door(5, 2))
    lit, dark, beeps = {"left": (23, 24, 1), "right": (24, 23, 2)}[door.service.door.prompt]
    eventually(lambda: [state for _, state in pins.pin(lit).states] == [False, True, False])
    assert not any(state for _, state in pins.pin(dark).states)
    assert sum(state for _, state in pins.pin(25).states) == beeps


def test_enroll_goes_through_the_running_door(verifier):
    with live_door(verifier, at_door(5, 1)) as service, answering(service):
        assert "Enrolled Ada" in facelatch("enroll", "Ada").stdout
        assert "that is Ada" in error_line("enroll", "Bob")
    assert [(p.name, p.access.right) for p in verifier.gallery.people()] == [("Ada", "unlock")]


def test_an_abandoned_enroll_disarms_the_door(verifier):
    with live_door(verifier) as service, answering(service):
        with running(*COMMAND, "enroll", "Ada", stdout=subprocess.DEVNULL):
            eventually(lambda: service.enroller.armed)
        eventually(lambda: not service.enroller.armed, 10)


def test_enroll_opens_the_camera_when_no_door_runs(verifier, tmp_path):
    for number in range(15):
        save(tmp_path / "frames" / f"{number}.png", at_door(5, 1))
    facelatch("enroll", "Ada", "--camera", "frames")
    assert verifier.identify(orl(5, 2))[0].name == "Ada"


def test_enter_is_the_button(tmp_path):
    for number in range(40):
        save(tmp_path / "frames" / f"{number}.png", at_door(5, 1))
    done = facelatch("run", "--camera", "frames", "--pins", "mock", input="\n")
    assert "Enrolled Person 1" in done.stdout
