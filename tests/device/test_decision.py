"""No run of sightings, presses, commands and clock jumps unlocks without cause."""

import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from facelatch.device import Verifier, clock
from facelatch.device.access import Access
from facelatch.device.cameras.frames import Frame
from facelatch.device.gallery import Entry, encode
from facelatch.device.service import Command, Service
from support.sightings import FRAME, NAMES, TURN, crop_of, embed, seen

pytestmark = pytest.mark.usefixtures("made_up_depth")
ACCESS = {
    "allowed": Access(),
    "by day": Access(hours="08:00-18:00"),
    "announced": Access(right="announce"),
}
NOON, HOUR = datetime(2030, 1, 15, 12).timestamp(), 3600
mostly = st.sampled_from([True, True, False])
# Who, on which track, whether solid, whether they answer, and for how many frames.
STAND = st.tuples(st.sampled_from(NAMES), st.integers(1, 2), mostly, mostly, st.integers(1, 70))
ACT = st.one_of(
    st.tuples(st.just("stand"), STAND),
    st.tuples(st.just("stand"), STAND),
    st.tuples(st.just("leave"), st.integers(1, 700)),
    st.tuples(st.just("command"), st.sampled_from(["press", "arm", "cancel", "unlock"])),
    st.tuples(st.just("jump"), st.sampled_from([-12 * HOUR, -HOUR, HOUR, 12 * HOUR])),
    st.tuples(st.just("remove"), st.sampled_from(NAMES)),
)


def stand(who, frames=70):
    return "stand", (who, 1, True, True, frames)


class Stage:
    """The real service and gallery, with made-up sightings and a wall clock to move."""

    def __init__(self, home):
        Path(home, "config.toml").write_text("door.trust_clock = true")
        self.verifier, self.now, self.jumped_at, self.offset = Verifier(home), 0.0, -1e9, NOON
        self.verifier.reader.embed = embed
        self.verifier.gallery.add([Entry(n, [crop_of(n)], a) for n, a in ACCESS.items()])
        self.access, self.captured, self.asked, self.unlocked = dict(ACCESS), None, 0, []
        self.time = SimpleNamespace(time=lambda: self.offset + self.now, monotonic=lambda: self.now)

    def play(self, acts):
        with patch.object(clock, "time", self.time):
            self.service = Service(self.verifier, SimpleNamespace(problem=None), random=Random(0))
            self.service.ignore(self.service.log_listener)
            with closing(self.service):
                for act, how in acts:
                    getattr(self, act)(how)
        return self.unlocked

    def stand(self, how):
        who, track, solid, answers, frames = how
        for _ in range(frames):
            turn = TURN.get(self.service.door.prompt, 0) * answers
            self._step([seen(turn, who, track, solid)], who if solid and answers else None, who)

    def leave(self, frames):
        for _ in range(frames):
            self._step([])

    def command(self, action):
        self.asked += action == "unlock"
        self.service.command(Command(action))
        self._step([])

    def jump(self, seconds):
        self.offset, self.jumped_at = self.offset + seconds, self.now
        assert "jumped" in self.service.clock.problem

    def remove(self, who):
        for person in self.verifier.gallery.people():
            if self.verifier.gallery.png(person.references[0]) == encode(crop_of(who)):
                self.verifier.gallery.remove(person.id)
        self.access.pop(who, None)

    def _step(self, sightings, alive=None, present=None):
        self.now += 0.1
        self.service._look = lambda *_: sightings
        for event in self.service.step(Frame(self.now, FRAME)):
            if event.event == "enrolled":
                self.captured = present
            elif event.event == "confirmed":
                self.access.setdefault(self.captured, Access())
            elif event.event == "unlock" and event.name is None:
                self.asked -= 1
                assert self.asked >= 0
            elif event.event == "unlock":
                assert self._may_enter(alive)
                self.unlocked.append(alive)

    def _may_enter(self, who):
        if who not in self.access or self.access[who].right != "unlock":
            return False
        by_day = 8 <= datetime.fromtimestamp(self.time.time()).hour < 18
        return not self.access[who].hours or (by_day and self.now - self.jumped_at >= 60)


def play(acts):
    with tempfile.TemporaryDirectory() as home:
        return Stage(home).play(acts)


@pytest.mark.parametrize(
    ("acts", "unlocked"),
    [
        ([stand("allowed", 200)], ["allowed"]),
        ([stand("by day")], ["by day"]),
        ([("jump", HOUR), stand("by day")], []),
        ([("jump", HOUR), stand("allowed")], ["allowed"]),
        ([("jump", HOUR), ("leave", 610), stand("by day")], ["by day"]),
        ([("command", "press"), stand("stranger", 20), ("leave", 40), stand("stranger")], []),
        (
            [*[("command", "press"), stand("stranger", 20)] * 2, ("leave", 40), stand("stranger")],
            ["stranger"],
        ),
    ],
)
def test_who_gets_in(acts, unlocked):
    assert play(acts) == unlocked


@settings(max_examples=80)
@given(st.lists(ACT, min_size=2, max_size=10))
@example([stand("by day", 12), ("jump", 12 * HOUR), stand("by day")])
@example([stand("allowed", 12), ("remove", "allowed"), stand("allowed")])
def test_nothing_else_unlocks(acts):
    assert "announced" not in play(acts) or ("remove", "announced") in acts
