"""Against a real mosquitto, and a real HTTP listener."""

import http.server
import json
import re
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt import client as paho

from facelatch.device import Verifier
from facelatch.device.discovery import door_id
from facelatch.device.door.events import Event
from facelatch.device.integrations import Integrations
from facelatch.device.listeners import UNLOCK_LIFE_S, Listener
from facelatch.device.mqtt import FRESH_S
from support.data import at_door, orl
from support.doorway import kinds, live_door
from support.processes import eventually, free_port, program, running

BASE = "facelatch/front_door"


@contextmanager
def broker(port):
    with running(program("mosquitto"), "-p", port, port=port, stderr=subprocess.DEVNULL) as process:
        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.heard, client.process, ready = [], process, threading.Event()
        client.on_message = lambda _, __, message: client.heard.append(
            (message.topic, message.payload)
        )
        client.on_subscribe = lambda *_: ready.set()
        client.on = lambda topic: [payload for name, payload in client.heard if name == topic]
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.loop_start()
        assert ready.wait(10)
        try:
            yield client
        finally:
            client.disconnect()
            client.loop_stop()


@contextmanager
def door(home, config):
    (home / "config.toml").write_text(config)
    with live_door(Verifier(home)) as service, closing(Integrations(service)):
        yield service


def mqtt(port, more=""):
    return f"[mqtt]\nhost = '127.0.0.1'\nport = {port}\n{more}"


def entities(client):
    configs = {topic: payload for topic, payload in client.heard if topic.endswith("/config")}
    return {
        topic.split("/")[3]: json.loads(payload) for topic, payload in configs.items() if payload
    }


def online(client):
    eventually(lambda: b"online" in client.on(f"{BASE}/availability") and client.on(f"{BASE}/echo"))
    time.sleep(0.2)


def takes_commands(client):
    eventually(lambda: len(client.on(f"{BASE}/echo")) >= 3)  # each a second after the last


def test_discovery_and_a_visit_with_no_face_and_no_commands_by_default(home):
    port = free_port()
    with broker(port) as client:
        with door(home, mqtt(port)) as service:
            online(client)
            found = entities(client)
            assert set(found) == {"last_person", "visit", "presence"}
            assert len({json.dumps(entity["device"]) for entity in found.values()}) == 1
            service.verifier.enroll("a/# +", orl(5, 1))
            service.picture = at_door(5, 2)
            event = json.loads(eventually(lambda: client.on(found["visit"]["state_topic"]))[0])
            assert (event["event_type"], event["name"], event["live"]) == (
                "recognised",
                "a/# +",
                False,
            )
            assert event["event_type"] in found["visit"]["event_types"]
            assert json.loads(client.on(found["last_person"]["state_topic"])[0]) == {
                "name": "a/# +"
            }
            eventually(lambda: b"ON" in client.on(found["presence"]["state_topic"]))

            client.heard.clear()
            client.publish(f"{BASE}/unlock", "PRESS")
            client.publish("homeassistant/status", "online")
            eventually(lambda: entities(client) == found)
            assert not kinds(service.heard, "unlock")
        eventually(lambda: b"offline" in client.on(f"{BASE}/availability"))
        assert not client.on(f"{BASE}/snapshot")


def test_only_a_fresh_command_acts(home):
    port, topic = free_port(), f"{BASE}/unlock"
    with broker(port) as client:
        client.publish(topic, "PRESS", retain=True).wait_for_publish()
        with door(
            home, mqtt(port, "unlock_button = true\ncapture_button = true\nsnapshot = true")
        ) as service:
            takes_commands(client)
            assert entities(client)["unlock"]["command_topic"] == topic
            client.publish(topic, "PRESS", retain=True)
            client.publish(topic, "OFF")
            client.publish(entities(client)["capture"]["command_topic"], "PRESS")
            eventually(lambda: service.heard)

            client.process.send_signal(signal.SIGSTOP)
            client.publish(topic, "PRESS")
            time.sleep(FRESH_S + 0.5)
            client.heard.clear()
            client.process.send_signal(signal.SIGCONT)
            eventually(lambda: client.on(f"{BASE}/echo"))
            client.publish(topic, "PRESS")  # a waking broker may pass it on after the echo
            eventually(lambda: len(client.on(f"{BASE}/echo")) >= 4)
            assert kinds(service.heard) == [("armed", None)]

            client.publish(topic, "PRESS")
            eventually(lambda: service.wiring.relay.pulses == 1)
            assert not service.heard[-1].live
            service.picture = at_door(5, 1)
            assert eventually(lambda: client.on(f"{BASE}/snapshot"))[0].startswith(b"\xff\xd8")


def test_a_command_held_through_a_stall_that_ends_the_connection_does_not_act(home):
    port, topic = free_port(), f"{BASE}/unlock"
    with broker(port) as client, door(home, mqtt(port, "unlock_button = true")) as service:
        online(client)
        client.process.send_signal(signal.SIGSTOP)
        eventually(lambda: "lost" in "".join(service.health()["problems"]))
        client.heard.clear()
        client.process.send_signal(signal.SIGCONT)
        eventually(lambda: entities(client))
        time.sleep(0.1)
        client.publish(topic, "PRESS")  # stands for the last of a long queue
        client.heard.clear()
        takes_commands(client)
        assert not service.heard
        client.publish(topic, "PRESS")
        eventually(lambda: service.wiring.relay.pulses == 1)


def test_the_door_works_without_its_broker_and_returns_after_a_restart(home):
    port = free_port()
    with door(home, mqtt(port)) as service:
        service.picture = at_door(5, 2)
        eventually(lambda: kinds(service.heard, "unknown"))
        for _ in range(2):
            eventually(lambda: "MQTT" in "".join(service.health()["problems"]))
            with broker(port) as client:
                online(client)
                assert len(entities(client)) == 3
                assert not client.on(f"{BASE}/event")  # nothing from before arrives late
                assert service.health()["problems"] == []


@given(st.text(min_size=1))
def test_any_door_name_makes_one_plain_topic_level(name):
    assert re.fullmatch(r"[a-z0-9_]+", door_id(name))


def test_a_webhook_receives_the_events(home):
    bodies = []

    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(500)

    with http.server.HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with door(home, f"webhook.url = 'http://127.0.0.1:{server.server_port}/s3cret'") as service:
            service.picture = at_door(5, 2)
            (problem,) = eventually(lambda: service.health()["problems"])
        server.shutdown()
    assert bodies == [service.heard[0].public()]
    assert "500" in problem
    assert "s3cret" not in problem


def test_a_listener_that_never_answers_does_not_stop_the_door(home):
    with ExitStack() as stack:
        deaf = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        service = stack.enter_context(
            door(home, f"webhook.url = 'http://127.0.0.1:{deaf.getsockname()[1]}'")
        )
        for _ in range(20):
            service.press()
        eventually(lambda: len(service.heard) == 20)
        assert not any("does not answer" in problem for problem in service.health()["problems"])
        deaf.close()


@pytest.mark.parametrize(("outward", "heard"), [(True, ["armed"]), (False, ["armed", "unlock"])])
def test_an_old_unlock_is_logged_but_never_sent_on(outward, heard):
    got = []

    def slowly(event):
        got.append(event.event)
        time.sleep((UNLOCK_LIFE_S + 0.1) * (event.event == "armed"))

    with closing(Listener("test", slowly, outward)) as listener:
        listener.tell(Event("armed", 0))
        listener.tell(Event("unlock", 0))
    assert got == heard
