"""The benchmark measures what it says. No timing is judged here."""

import pytest

from facelatch.device.bench.costs import cost_of
from facelatch.device.bench.frames import in_1080p
from facelatch.device.bench.peer import Peer
from facelatch.models.bundle import SHIPPED
from support.data import at_door, shared
from support.processes import facelatch, json_lines


def test_the_table_has_every_row_beside_the_peer():
    words = ["--peers", shared("peers"), "--rounds", 1, "--people", 20, "--json"]
    (figures,) = json_lines(facelatch("bench", *words))
    assert [row["lead"] is not None for row in figures["table"]] == [True] * 6 + [False] * 4
    assert "1 of 1 unlocked" in figures["table"][3]["what"]
    ours, theirs = (figures[side]["ms"]["whole frame"] for side in ("facelatch", "peer"))
    assert figures["speedup"] == theirs / ours
    assert [cost["ops_off_xnnpack"] for cost in figures["networks"].values()] == [0, 0, 0]


@pytest.mark.parametrize("frame", [at_door(5, 1), in_1080p(at_door(5, 1))], ids=["vga", "1080p"])
def test_the_peer_really_finds_the_face(verifier, frame):
    landmarks = Peer(shared("peers"), at_door(5, 1)).detect(frame)
    assert landmarks == pytest.approx(verifier.faces(frame)[0].landmarks, abs=len(frame) / 30)


def test_macs_agree_with_the_published_count_for_mobilefacenet():
    content = (shared("peers") / "mobilefacenet_timing_only.tflite").read_bytes()
    assert cost_of(content).macs == pytest.approx(221e6, rel=0.01)
    assert cost_of((SHIPPED / "mynet.int8.tflite").read_bytes()).macs < 221e6 / 2


def test_a_short_soak_holds_no_more_at_its_end():
    (readings,) = json_lines(facelatch("bench", "--soak", 20_000, "--json"))
    settled, last = readings[3], readings[-1]
    assert last["unlock"] > 5
    assert last["enrolled"] > 2
    assert last["memory_mb"] < settled["memory_mb"] + 15
    assert last["threads"] <= settled["threads"] + 2
    assert last["open_files"] <= settled["open_files"] + 2
