"""Run the door, and read its log."""

from __future__ import annotations

import os
import signal
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facelatch.commands.shared import (
    AsJson,
    BundleOption,
    RuntimeOption,
    open_verifier,
    print_json,
    print_table,
)
from facelatch.models.errors import InputError

if TYPE_CHECKING:
    from facelatch.device import Verifier
    from facelatch.device.door.events import Event
    from facelatch.device.service import Service
    from facelatch.device.settings import Settings, WebSettings

CameraOption = Annotated[
    str | None,
    typer.Option(
        help="auto, pi, csi, a number, a stream's address, a video or a folder of frames."
    ),
]


def run(
    camera: CameraOption = None,
    pins: Annotated[str | None, typer.Option(help="auto, pi, jetson, mock or none.")] = None,
    listen: Annotated[str | None, typer.Option(help="The page's ADDRESS:PORT, or off.")] = None,
    as_json: AsJson = False,
    bundle: BundleOption = None,
    runtime: RuntimeOption = None,
) -> None:
    """Run the door, with a line for each event. In a terminal, Enter is the capture button."""
    from facelatch.device.cameras.live import LiveCamera
    from facelatch.device.control import answering
    from facelatch.device.integrations import Integrations
    from facelatch.device.settings import WebSettings
    from facelatch.device.supervision import Heartbeat
    from facelatch.models.documents import checked

    verifier = open_verifier(bundle, runtime)
    web = verifier.settings.web
    web = checked(WebSettings, web.model_dump() | {"listen": listen or web.listen}, "--listen")
    with (
        _service(verifier, camera, pins) as service,
        answering(service),
        closing(Integrations(service)) as integrations,
        ExitStack() as page,
        ThreadPoolExecutor(1, "page") as starting,
    ):
        service.listen("printer", event_printer(as_json))
        if web.address and (listen or isinstance(service.camera, LiveCamera)):
            # Its libraries take longer to load than all the rest, and a visitor may be waiting.
            service.facts["page"] = "starting"
            starting.submit(page.enter_context, _page(service, web, integrations.apply))
        if pins == "mock" or _has_keyboard():
            threading.Thread(target=_press_on_enter, args=[service], daemon=True).start()
        service.run(Heartbeat(service.health))


@contextmanager
def _page(
    service: Service, web: WebSettings, on_change: Callable[[Settings], None]
) -> Iterator[None]:
    """A page that cannot start is a problem to report, and no reason to keep anyone out."""
    with ExitStack() as opened:
        try:
            from facelatch.device.web.credentials import Credentials
            from facelatch.device.web.server import WebServer

            server = opened.enter_context(closing(WebServer(service, web, on_change)))
            words = f"The page is at {server.url}"
            if code := Credentials(service.verifier.home).setup_code():
                is_log = "NOTIFY_SOCKET" in os.environ or not (sys.stderr.isatty() or _is_pipe(2))
                words += f" (set-up code: {'run `facelatch password code`' if is_log else code})"
            print(words, file=sys.stderr, flush=True)
        except Exception as error:  # on this thread, anything else would go unseen
            service.facts["page"] = None
            service.report("page", str(error))
        yield


def _is_pipe(handle: int) -> bool:
    return stat.S_ISFIFO(os.fstat(handle).st_mode)


def log(
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=10**9)] = 20,
    snapshots: Annotated[Path | None, typer.Option(help="Also save them in this folder.")] = None,
    as_json: AsJson = False,
) -> None:
    """List past visits, newest first."""
    from facelatch.device.gallery import Gallery
    from facelatch.device.home import open_home
    from facelatch.device.visit_log import VisitLog

    home = open_home()
    names = {person.id: person.name for person in Gallery(home).people()}
    visit_log, rows = VisitLog(home), []
    for visit in visit_log.latest(count):
        time = datetime.fromtimestamp(visit.time).astimezone().isoformat(" ", "seconds")
        rows.append(
            {"id": visit.id, "time": time, "name": names.get(visit.person or "")}
            | {"outcome": visit.outcome, "reason": visit.reason}
            | {"distance": visit.distance and round(visit.distance, 3)}
        )
        if snapshots and visit.has_snapshot:
            snapshots.mkdir(mode=0o700, parents=True, exist_ok=True)
            (snapshots / f"{visit.id}.jpg").write_bytes(visit_log.pictures(visit.id).snapshot_jpeg)
    if as_json:
        for row in rows:
            print_json(row)
    elif rows:
        print_table([key.title() for key in rows[0]], [list(row.values()) for row in rows])
    else:
        print("No visits yet.")


def lock() -> None:
    """Set the relay's pin to its idle level. The service calls this after any stop or crash."""
    from facelatch.device.home import open_home
    from facelatch.device.pins.wiring import open_relay
    from facelatch.device.settings import read_settings

    home = open_home()
    if relay := open_relay(read_settings(home).pins, home):
        relay.close()


def enroll_from_camera(verifier: Verifier, name: str, camera: str | None) -> None:
    """Through the running door if there is one, since it holds the camera."""
    from facelatch.device.access import clean_name
    from facelatch.device.control import ask
    from facelatch.device.service import Command

    name, last = clean_name(name), {}
    for last in () if camera else ask(verifier.home, {"ask": "enroll", "name": name}):
        if last["event"] != "capture_failed":
            print(last["sentence"], flush=True)
    if not last:
        with _service(verifier, camera, "none") as service:

            def hear(event: Event) -> None:
                if event.event in ("armed", "enrolled"):
                    print(event.sentence(), flush=True)
                if event.event in ("enrolled", "capture_failed"):
                    last.update(
                        event=event.event, sentence=service.camera.problem or event.sentence()
                    )
                    service.stop()

            service.listen("printer", hear)
            service.command(Command("arm", name))
            service.run()
    if last.get("event") != "enrolled":
        failed = last.get("event") == "capture_failed"
        raise InputError(last["sentence"] if failed else "The door stopped first. Try again.")


@contextmanager
def _service(verifier: Verifier, camera: str | None, pins: str | None) -> Iterator[Service]:
    from facelatch.device.cameras.sources import open_camera
    from facelatch.device.service import Service
    from facelatch.device.settings import PinSettings
    from facelatch.models.documents import checked

    settings = verifier.settings
    source = open_camera(camera or settings.camera.source.get_secret_value(), settings.camera.size)
    board = {"board": pins or settings.pins.board}
    wiring = checked(PinSettings, settings.pins.model_dump() | board, "--pins")
    with closing(Service(verifier, source, wiring)) as service:
        stop_on_signals(service)
        yield service


def stop_on_signals(service: Service) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: service.stop())


def event_printer(as_json: bool) -> Callable[[Event], None]:
    def show(event: Event) -> None:
        if as_json:
            print_json(event.public())
        else:
            print(f"{datetime.now():%H:%M:%S}  {event.sentence()}", flush=True)

    return show


def _has_keyboard() -> bool:
    """Reading the terminal from the background would suspend the door."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def _press_on_enter(service: Service) -> None:
    # Not through sys.stdin, whose lock would be held as Python exits.
    with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as keyboard:
        for line in keyboard:
            if not line.strip():
                service.press()
