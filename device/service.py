"""The running door: frames and presses in, events out."""

from __future__ import annotations

import logging
import math
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from random import Random, SystemRandom
from typing import Any, Literal

from facelatch.device.access import clean_name
from facelatch.device.cameras.frames import Camera, Frame, as_seen
from facelatch.device.clock import Clock
from facelatch.device.door.door import Door
from facelatch.device.door.events import Event
from facelatch.device.door.sighting import Sighting
from facelatch.device.enroller import Enroller
from facelatch.device.home import create_private, locked
from facelatch.device.listeners import Listener
from facelatch.device.matching import Matcher
from facelatch.device.passive import PassiveCheck
from facelatch.device.pins.wiring import Wiring
from facelatch.device.quality import pose_of
from facelatch.device.recorder import Recorder
from facelatch.device.settings import PinSettings
from facelatch.device.system import temperature_c
from facelatch.device.tracker import Tracker
from facelatch.device.upkeep import Upkeep
from facelatch.device.verifier import Verifier
from facelatch.models.arrays import Pixels
from facelatch.models.detection import Box
from facelatch.models.errors import InputError

COMMAND_LIFE_S = 2.0  # one that waited longer, behind a stuck frame, is no longer meant
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Command:
    action: Literal["press", "arm", "cancel", "unlock"]
    name: str | None = None  # whom `arm` is to enroll


@dataclass(frozen=True)
class View:
    """The newest frame, with the box and name of each face in it."""

    frame_bgr: Pixels
    faces: list[tuple[Box, str | None]]


class Service:
    """`step` and `run` belong to one thread. The other methods are for any."""

    def __init__(
        self,
        verifier: Verifier,
        camera: Camera,
        pins: PinSettings | None = None,
        random: Random | None = None,
    ) -> None:
        self.verifier, self.camera = verifier, camera
        settings, self._stopping = verifier.settings, threading.Event()
        self.door = Door(settings.door, verifier.reader.thresholds, random or SystemRandom())
        self.enroller = Enroller(verifier, self.door.visits)
        self._tracker = Tracker(verifier.reader.detector)
        passive = settings.door.passive_model
        self._passive = PassiveCheck(verifier.home / passive.expanduser()) if passive else None
        self._commands: queue.SimpleQueue[tuple[float, Command]] = queue.SimpleQueue()
        self._listeners: list[Listener] = []
        self._changing_listeners = threading.Lock()
        self.facts: dict[str, str | None] = {}  # more for `health`, from other parts
        self.view: View | None = None
        self.problems: dict[str, str | None] = {}  # what else is wrong, by the part that says so
        self._frames, self._frame_s, self._frame_at = 0, 0.0, -math.inf
        verifier.matcher()  # after a change of model this takes a while, so not under a visitor
        with ExitStack() as opened:
            create_private(lock := verifier.home / "door.lock")
            try:
                opened.enter_context(locked(lock, wait=False))
            except BlockingIOError:
                raise InputError(
                    f"A door already runs from {verifier.home}. Stop it first."
                ) from None
            opened.callback(self._close_listeners)
            self.wiring = Wiring(pins or settings.pins, verifier.home, self.press)
            opened.callback(self.wiring.close)
            self.close = opened.pop_all().close
        self.clock = Clock()
        self.recorder = Recorder(verifier, self.clock)
        self.log_listener = self.listen("visit log", self.recorder.hear)
        self.report("bundle", verifier.bundle_problem)

    def listen(self, name: str, hear: Callable[[Event], None], outward: bool = False) -> Listener:
        listener = Listener(name, hear, outward)
        with self._changing_listeners:
            self._listeners = [*self._listeners, listener]
        return listener

    def ignore(self, listener: Listener) -> None:
        with self._changing_listeners:
            self._listeners = [other for other in self._listeners if other is not listener]
        listener.close()

    def report(self, part: str, problem: str | None) -> None:
        """Shows in `health` until that part reports None."""
        if problem and problem != self.problems.get(part):
            log.warning("%s", problem)
        self.problems[part] = problem

    def matcher(self) -> Matcher | None:
        """None while the gallery cannot be read."""
        try:
            matcher = self.verifier.matcher()
        except InputError as error:
            self.report("gallery", f"{error} The door stays locked.")
            return None
        self.report("gallery", None)
        return matcher

    def command(self, command: Command) -> None:
        self._commands.put((time.monotonic(), command))

    def press(self) -> None:
        self.command(Command("press"))

    def enroll_from_camera(self, name: str, is_waiting: Callable[[], bool]) -> Iterator[Event]:
        """Arms the camera for `name`, and yields what comes of it.

        Whoever came next would get the right to unlock, so it disarms when the asker gives up.
        """
        heard: queue.SimpleQueue[Event] = queue.SimpleQueue()
        command, outcome = Command("arm", clean_name(name)), None
        listener = self.listen("enrollment", heard.put)
        self.command(command)
        try:
            while outcome not in ("enrolled", "capture_failed") and is_waiting():
                with suppress(queue.Empty):
                    event = heard.get(timeout=0.1)
                    is_ours = outcome or (event.event, event.name) == ("armed", command.name)
                    if is_ours and event.event in ("armed", "enrolled", "capture_failed"):
                        outcome = event.event
                        yield event
        finally:
            self.ignore(listener)
            if outcome in (None, "armed"):
                self.command(Command("cancel"))

    def stop(self) -> None:
        self._stopping.set()

    def run(self, each_frame: Callable[[], None] = lambda: None) -> None:
        """Until the footage ends, or `stop`."""
        now = 0.0
        upkeep = threading.Thread(
            target=Upkeep(self).run_until, args=[self._stopping], name="upkeep"
        )
        upkeep.start()
        try:
            with closing(self.camera.frames()) as frames:
                for frame in frames:
                    now = frame.at_s
                    self.step(frame)
                    each_frame()
                    if self._stopping.is_set():
                        break
        finally:
            self.stop()
            upkeep.join()
        self._publish(self.door.finish(now) + self.enroller.disarm(now))

    def step(self, frame: Frame) -> list[Event]:
        started, now = time.monotonic(), frame.at_s
        events = self._obey(now)
        self.door.settings = (settings := self.verifier.settings).door
        picture = None if frame.bgr is None else as_seen(frame.bgr, settings.camera)
        sightings = [] if picture is None else self._look(now, picture)
        if sightings or self.door.visits.open:
            events += self._decide(now, sightings)
        events += self.enroller.step(now, sightings)
        self._publish(events)
        if picture is not None:
            visits = ((seen, self.door.visits.of_track(seen.track)) for seen in sightings)
            self.view = View(
                picture, [(seen.face.box, visit.name if visit else None) for seen, visit in visits]
            )
            self._frames, self._frame_at = self._frames + 1, time.monotonic()
            self._frame_s += (self._frame_at - started - self._frame_s) / min(self._frames, 50)
        return events

    def health(self) -> dict[str, Any]:
        relay = self.wiring.relay
        problems = [self.camera.problem, *self.problems.values(), relay.problem if relay else None]
        return {
            "model": self.verifier.reader.model_key,
            "format": self.verifier.reader.format,
            "provider": self.verifier.reader.provider,
            "release": os.environ.get("FACELATCH_RELEASE"),
            "pid": os.getpid(),
            "camera_ok": self.camera.problem is None,
            "relay": relay is not None,
            "temperature_c": temperature_c(),
            "frames": self._frames,
            "frame_ms": round(1000 * self._frame_s, 2),
            "frame_age_s": round(time.monotonic() - self._frame_at, 2) if self._frames else None,
            **self.facts,
            "problems": [p for p in problems + [one.problem for one in self._listeners] if p],
        }

    def _obey(self, now: float) -> list[Event]:
        events = []
        while not self._commands.empty():
            given_at, command = self._commands.get()
            if command.action == "cancel":
                events += self.enroller.disarm(now, "it was cancelled")
            elif time.monotonic() - given_at > COMMAND_LIFE_S:
                log.warning("A command waited too long, and was dropped. Give it again.")
            elif command.action == "unlock":
                events.append(Event("unlock", now, reason="by a remote command"))
            elif command.action == "arm":
                events.append(self.enroller.arm(now, command.name))
            else:
                events.append(self.enroller.press(now))
        return events

    def _look(self, now: float, picture: Pixels) -> list[Sighting]:
        with self.verifier.networks_in_use:
            faces = self._tracker.step(now, picture).items()
            sightings = [Sighting(track, face, pose_of(face), picture) for track, face in faces]
            for seen in sightings:
                wanted = self.enroller.armed or self.door.wants_embedding(now, seen)
                if wanted and seen.pose.nameable:
                    seen.embedding = self.verifier.reader.embed(seen.crop)
                if self._passive and self.door.is_challenging(seen.track):
                    seen.passive_score = self._passive.score(picture, seen.face.box)
        return sightings

    def _decide(self, now: float, sightings: list[Sighting]) -> list[Event]:
        if not (matcher := self.matcher()):
            return self.door.finish(now)
        local_time = self.clock.local_time(self.door.settings.trust_clock)
        return self.door.step(now, local_time, sightings, matcher, self.enroller.armed)

    def _publish(self, events: list[Event]) -> None:
        for event in events:
            event = replace(event, time=datetime.now().astimezone())
            self.wiring.act_on(event, self.door.settings.unlock_s)
            for listener in self._listeners:
                listener.tell(event)

    def _close_listeners(self) -> None:
        for listener in self._listeners:
            listener.close()
