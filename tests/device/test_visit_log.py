import os
import time

import numpy as np

from facelatch.device.settings import LogSettings
from facelatch.device.visit_log import DAY_S, Outcome, Pictures, VisitLog


def record(log, person=None):
    pictures = Pictures("model", np.ones(4), os.urandom(10_000), None)
    return log.record(None, Outcome("unknown", None, person, None, None, None), pictures)


def test_the_log_is_bounded_in_bytes_and_keeps_the_newest(home):
    log = VisitLog(home)
    for _ in range(60):
        newest = record(log)
        log.prune(LogSettings(max_megabytes=0.2), time.time())
    assert (home / "visits.db").stat().st_size <= 200_000
    assert [visit.id for visit in log.latest(5)] == list(range(newest, newest - 5, -1))


def test_strangers_snapshots_go_first_and_then_the_visits(home, monkeypatch):
    log, now = VisitLog(home), time.time()
    record(log), record(log, "ada")
    for days, kept in [(6, [True, True]), (8, [True, False]), (91, [])]:
        monkeypatch.setattr(time, "time", lambda days=days: now + days * DAY_S)
        log.prune(LogSettings(), time.time())
        assert [visit.has_snapshot for visit in log.latest(9)] == kept


def test_a_damaged_log_starts_again(home):
    (home / "visits.db").write_bytes(b"x" * 9000)
    assert record(VisitLog(home)) == 1
