import contextlib
import io
import json
import os
import random
import signal
import sqlite3
import stat
import subprocess
import sys
import zipfile
from datetime import date, datetime

import numpy as np
import pytest

from facelatch.device import Verifier
from facelatch.device.access import Access
from facelatch.device.archive import export_people, import_people
from facelatch.device.gallery import Entry, Gallery
from facelatch.models.errors import InputError
from support.data import at_door, orl
from support.doorway import Doorway

FILES = ["gallery.db", "gallery.backup.db"]
# It imports once, then forks a worker for each line that it reads.
WORKER = """
import os, sys, numpy as np
from pathlib import Path
from facelatch.device.access import Access
from facelatch.device.gallery import Entry, Gallery
for line in sys.stdin:
    if os.fork():
        os.wait()
        os.write(1, b"dead -\\n")
        continue
    os.write(1, f"{os.getpid()}\\n".encode())
    gallery = Gallery(Path(sys.argv[1]))
    for number in range(10**6):
        name, crop = f"{line.strip()}-{number}", np.random.randint(0, 255, (112, 112), np.uint8)
        gallery.add([Entry(name, [crop], Access())])
        os.write(1, f"added {name}\\n".encode())
        for person in gallery.people()[:-4]:
            os.write(1, f"removing {person.name}\\n".encode())
            gallery.remove(person.id)
            os.write(1, f"removed {person.name}\\n".encode())
"""


def names(home):
    return [person.name for person in Gallery(home).people()]


def crop(seed):
    return np.random.default_rng(seed).integers(0, 256, (112, 112), np.uint8)


@pytest.fixture
def gallery(home):
    gallery = Gallery(home)
    gallery.add([Entry(name, [crop(n)], Access()) for n, name in enumerate(["Ada", "Bob", "Eve"])])
    return gallery


def test_200_kills_lose_nothing_that_was_acknowledged(home):
    chance, present, absent, cut_short = random.Random(0), set(), set(), 0
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", WORKER, home], stdin=pipe, stdout=pipe, text=True
    ) as parent:
        for round_number in range(200):
            print(f"{round_number:03}", file=parent.stdin, flush=True)
            worker = int(parent.stdout.readline())
            # By its progress and not by the clock, so that a busy machine gets as far.
            steps = iter(lambda: parent.stdout.readline().split(), ["dead", "-"])
            first_steps = [next(steps) for _ in range(chance.randrange(4))]
            signal.sigtimedwait([], chance.uniform(0, 0.02))
            os.kill(worker, signal.SIGKILL)
            for step, name in [*first_steps, *steps]:
                (present.add if step == "added" else present.discard)(name)
                absent |= {name} if step == "removed" else set()
            cut_short += any(home.glob("*-journal"))
            if round_number % 3 == 2 and Gallery(home):  # the backup must hold all of it too
                (home / FILES[0]).write_bytes(b"lost")
            stored = {person.name for person, pngs in Gallery(home).contents() if pngs}
            assert present <= stored == set(names(home))
            assert not absent & stored
    assert len(absent) > 20
    assert cut_short > 10


def flip(path, needle):
    content = path.read_bytes()
    assert needle in content
    path.write_bytes(content.replace(needle, needle[:-1] + bytes([needle[-1] ^ 1])))


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(os.urandom(50_000)),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\0")),
        lambda path: flip(path, b"Ada"),
        lambda path: flip(path, b"IDAT"),
    ],
)
def test_damage_is_mended_without_bringing_back_the_removed(gallery, home, file, damage):
    gallery.remove(gallery.person("Eve").id)
    before = gallery.contents()
    damage(home / file)
    assert Gallery(home).contents() == before
    (home / FILES[1 - FILES.index(file)]).unlink()  # so the mended one has to stand alone
    assert names(home) == ["Ada", "Bob"]


def test_damage_is_mended_while_the_gallery_is_open(gallery, home):
    (home / FILES[0]).write_bytes(b"x" * 9000)
    assert len(gallery.people()) == 3


def test_an_old_copy_of_the_backup_is_not_trusted(gallery, home):
    old = (home / FILES[1]).read_bytes()
    gallery.remove(gallery.person("Eve").id)
    (home / FILES[1]).write_bytes(old)
    assert names(home) == ["Ada", "Bob"]


def test_nothing_is_overwritten_when_both_files_are_damaged(gallery, home):
    for file in FILES:
        (home / file).write_bytes(b"x" * 9000)
    with pytest.raises(InputError, match="both damaged"):
        Gallery(home)
    assert (home / FILES[0]).read_bytes() == b"x" * 9000


def test_a_newer_gallery_is_left_alone(gallery, home):
    with contextlib.closing(sqlite3.connect(home / FILES[0])) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer facelatch"):
        Gallery(home)


def test_removal_leaves_no_picture_or_name_on_disk(verifier, home):
    from facelatch.device.visit_log import VisitLog

    with Doorway(verifier) as door:
        door.show(at_door(5, 2), 2)  # as a stranger
        door.leave()
        ada = verifier.enroll("Adalberta", orl(5, 1))
        door.show(at_door(5, 2), 1)
        door.leave()
        door.show(at_door(13, 1), 2)
    log = VisitLog(home)
    other, *her_visits = log.latest(9)
    hers = [log.pictures(visit.id).snapshot_jpeg[-200:-100] for visit in her_visits]
    traces = [b"Adalberta", verifier.gallery.png(ada.references[0])[100:200], *hers]
    on_disk = lambda: b"".join(path.read_bytes() for path in home.iterdir())  # noqa: E731
    assert len(traces) == 4
    assert all(trace in on_disk() for trace in traces)
    verifier.gallery.remove(ada.id)
    assert not any(trace in on_disk() for trace in traces)
    assert log.latest(1) == [other]  # with its snapshot


def test_files_are_private(tmp_path):
    verifier = Verifier(tmp_path / "new")
    verifier.enroll("Ada", orl(5, 1))
    with Doorway(verifier) as door:
        door.show(at_door(5, 2), 1)
    paths = [verifier.home, *verifier.home.iterdir()]
    assert len(paths) >= 4
    assert not any(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for path in paths)


def test_embeds_itself_again_for_another_model(gallery):
    calls = []
    for model, value in [("one", 1), ("two", 2), ("one", 1)]:
        _, rows = gallery.embedded(model, lambda _, v=value: calls.append(v) or np.full(4, v, "f"))
        assert rows.tolist() == [[value] * 4] * 3
    assert calls == [1, 1, 1, 2, 2, 2]


def test_export_and_import_keep_faces_and_access(gallery, tmp_path):
    access = Access(right="announce", hours="8-18", until=date(2030, 1, 2))
    gallery.update(gallery.person("Ada").id, "../x =1+1", access)
    export_people(gallery, file := io.BytesIO())
    assert not any("x" in name for name in zipfile.ZipFile(file).namelist())
    other = Verifier(tmp_path / "other").gallery
    for _ in range(2):
        import_people(other, file)
    summary = lambda g: [(p.name, p.access, pngs) for p, pngs in g.contents()]  # noqa: E731
    assert summary(other) == summary(gallery)


def test_a_namesake_in_an_import_inherits_nothing(gallery, tmp_path):
    other = Verifier(tmp_path / "other").gallery
    other.add([Entry(name, [crop(9)], Access(right="unconfirmed")) for name in ("Abe", "Ada")])
    export_people(other, file := io.BytesIO())
    before = gallery.contents()
    with pytest.raises(InputError, match="Ada is here already"):
        import_people(gallery, file)
    assert gallery.contents() == before


@pytest.mark.parametrize("content", [b"", b"\0" * 50_000_000])
def test_a_broken_or_swollen_export_imports_nobody(gallery, home, content):
    person = {"name": "Zed", "access": {}, "references": ["a.png"]}
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("people.json", json.dumps({"format_version": 1, "people": [person]}))
        archive.writestr("a.png", content)
    with pytest.raises(InputError, match="cannot be imported"):
        import_people(gallery, file)
    assert names(home) == ["Ada", "Bob", "Eve"]


@pytest.mark.parametrize(
    ("rules", "now", "refusal"),
    [
        ({}, None, None),
        ({"right": "announce"}, "2027-01-02 12:00", "announced only"),
        ({"right": "unconfirmed"}, "2027-01-02 12:00", "not confirmed"),
        ({"hours": "8:00 – 18.30"}, "2027-01-02 08:00", None),
        ({"hours": "8-18"}, "2027-01-02 18:00", "outside the hours"),
        ({"hours": "22:00-06:00"}, "2027-01-02 05:59", None),
        ({"hours": "22:00-06:00"}, "2027-01-02 12:00", "outside the hours"),
        ({"hours": "18:00-24:00"}, "2027-01-02 23:59", None),
        ({"until": "2027-01-02"}, "2027-01-02 23:59", None),
        ({"until": "2027-01-02"}, "2027-01-03 00:00", "past the end date"),
        ({"until": "2099-01-01"}, None, "the clock is not synchronised, or has just jumped"),
    ],
)
def test_access(rules, now, refusal):
    assert Access(**rules).refusal(now and datetime.fromisoformat(now)) == refusal


@pytest.mark.parametrize(
    "hours", ["8", "8-8", "25-3", "8am-6pm", "08:60-09:00", "8-24:30", "24:00-00:00"]
)
def test_unclear_hours_are_refused(hours):
    with pytest.raises(ValueError, match="24-hour clock"):
        Access(hours=hours)
