"""In each fault the door stays locked, health names the cause, and it recovers unaided."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from facelatch.device import Verifier, clock, upkeep
from facelatch.device.cameras import live
from facelatch.device.control import ask
from facelatch.device.visit_log import VisitLog
from facelatch.device.web.credentials import Credentials
from facelatch.models.bundle import SHIPPED, SPARE
from support.data import at_door, orl, unavailable
from support.doorway import EMPTY, kinds, live_door
from support.mjpeg import mjpeg_camera
from support.page import PASSWORD, client_for, served, set_up
from support.processes import COMMAND, error_line, eventually, running

ADA = at_door(5, 2)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(upkeep, "ROUND_S", 0.05)
    monkeypatch.setattr(upkeep, "BLACK_S", 0.3)
    monkeypatch.setattr(live, "FROZEN_S", 0.5)
    monkeypatch.setattr(clock, "DOUBT_S", 1.0)


@pytest.fixture
def door(verifier):
    verifier.enroll("Ada", orl(5, 1))
    with live_door(verifier) as service:
        yield service
        assert not kinds(service.heard, "unlock")


def shows(service, words):
    eventually(lambda: words in " ".join(service.health()["problems"]))


def recovers(service):
    eventually(lambda: not service.health()["problems"])
    service.heard.clear()
    service.picture = ADA
    eventually(lambda: ("recognised", "Ada") in kinds(service.heard))


def test_black_frames(door):
    door.picture = EMPTY * 0
    shows(door, "only black")
    door.picture = EMPTY
    recovers(door)


def test_frozen_frames_are_not_enrolled(door):
    door.picture, door.sensor_works = at_door(13, 1), False
    shows(door, "frozen")
    frames = door.health()["frames"]
    door.press()
    time.sleep(1.5)
    assert (door.health()["frames"], kinds(door.heard, "enrolled")) == (frames, [])
    door.enroller.disarm(0)
    door.picture, door.sensor_works = EMPTY, True
    recovers(door)


def test_a_gallery_that_is_lost_and_restored(door, home):
    eventually(lambda: door.verifier.matcher())
    good = (home / "gallery.db").read_bytes()
    for file in ("gallery.backup.db", "gallery.db"):
        (home / file).write_bytes(b"x" * 9000)
    shows(door, "both damaged")
    door.picture = ADA
    time.sleep(1)
    assert door.heard == []
    door.picture = EMPTY
    (home / "gallery.backup.db").write_bytes(good)
    recovers(door)


def test_a_leap_of_the_clock_deletes_no_visit(door, home, monkeypatch):
    recovers(door)
    eventually(lambda: VisitLog(home).latest(1))
    years_on = SimpleNamespace(time=lambda: time.time() + 1e8, monotonic=time.monotonic)
    monkeypatch.setattr(clock, "time", years_on)
    monkeypatch.setattr(clock, "is_synchronised", lambda: False)  # as after setting it by hand
    shows(door, "clock jumped")
    eventually(lambda: not door.health()["problems"])
    door.recorder.prune()
    assert VisitLog(home).latest(1)


@contextmanager
def small_disk(folder):
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m,mode=700", "disk", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        unavailable("needs root, to mount a small disk")
    try:
        Verifier(folder).enroll("Ada", orl(5, 1))
        yield Verifier(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder):
    with (folder / "filler").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(folder).free)
    return (folder / "filler").unlink


def make_read_only(folder):
    def remount(how):
        return not subprocess.run(["mount", "-o", f"remount,{how}", folder]).returncode

    eventually(lambda: remount("ro"))  # it is refused while a database is open
    return lambda: remount("rw")


@pytest.mark.parametrize(
    ("spoil", "words"), [(fill, "disk is full"), (make_read_only, "read-only")]
)
def test_a_disk_that_takes_nothing(home, spoil, words):
    with small_disk(home) as verifier, live_door(verifier) as door:
        mend = spoil(home)
        shows(door, words)
        door.picture = at_door(13, 1)
        door.press()
        eventually(lambda: kinds(door.heard, "capture_failed"))
        assert not kinds(door.heard, "unlock", "enrolled")
        door.picture = EMPTY
        mend()
        recovers(door)
        eventually(lambda: VisitLog(home).latest(1))
        assert [person.name for person in verifier.gallery.people()] == ["Ada"]


@pytest.mark.parametrize(
    ("spoil", "words"), [(fill, "disk is full"), (make_read_only, "read-only")]
)
def test_the_owner_can_sign_in_to_read_that_the_disk_takes_nothing(home, spoil, words):
    with small_disk(home) as verifier, served(verifier) as door, client_for(door) as client:
        set_up(client, home)
        client.cookies.clear()
        mend = spoil(home)
        assert client.post("/signin", data={"password": PASSWORD}).status_code == 303
        eventually(lambda: words in " ".join(client.get("/api/health").json()["problems"]))
        refused = client.post("/api/tokens", json={"name": "monitor"})
        assert (refused.status_code, "disk" in refused.json()["detail"]) == (507, True)
        mend()
        Credentials(home).reset()
        assert client.get("/api/health").status_code == 401


@contextmanager
def real_door(*options):
    """Yields the process once it has named Ada."""
    with mjpeg_camera(ADA) as camera:
        words = [*COMMAND, "run", "--json", "--pins", "none", "--listen", "off", *options]
        with running(*words, "--camera", camera.url, stdout=subprocess.PIPE) as process:
            assert json.loads(process.stdout.readline())["name"] == "Ada"
            yield process


def test_a_second_door_is_refused_and_a_killed_one_starts_again(verifier, home):
    verifier.enroll("Ada", orl(5, 1))
    with real_door() as first:
        assert "already runs" in error_line("run", "--camera", "0", "--listen", "off")
        assert next(ask(home, {"ask": "health"}))["pid"] == first.pid
        first.send_signal(signal.SIGKILL)
    with real_door() as second:
        assert next(ask(home, {"ask": "health"}))["pid"] == second.pid


def test_a_door_starts_on_a_read_only_disk(home):
    with small_disk(home):
        with real_door():
            pass
        make_read_only(home)
        with real_door() as process:
            assert process.poll() is None


@pytest.mark.parametrize("file", ["bundle.json", "mynet.int8.tflite"])
def test_a_damaged_bundle_gives_way_to_its_spare_or_to_nothing(verifier, home, tmp_path, file):
    verifier.enroll("Ada", orl(5, 1))
    bundle = shutil.copytree(SHIPPED, tmp_path / "bundle")
    (bundle / file).write_bytes((bundle / file).read_bytes()[:-9])
    assert file in error_line("run", "--camera", "0", "--bundle", bundle)
    shutil.copytree(SHIPPED, bundle / SPARE)
    assert SPARE not in error_line("run", "--bundle", bundle, "--runtime", "float32.onnx")
    with real_door("--bundle", bundle):
        assert "spare copy" in " ".join(next(ask(home, {"ask": "health"}))["problems"])
