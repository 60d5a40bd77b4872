"""Run the command and the servers that it talks to."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from support.data import unavailable

COMMAND = [sys.executable, "-m", "facelatch"]


def facelatch(*words, status=0, **options):
    options = {"stdin": subprocess.DEVNULL} | options if "input" not in options else options
    done = subprocess.run(
        [*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def error_line(*words):
    (line,) = facelatch(*words, status=2).stderr.splitlines()
    return line


def program(name):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
    return shutil.which(name, path=path) or unavailable(f"needs the program {name}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(condition, within_s=30):
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(*words, port=None, **options):
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen(list(map(str, words)), **options) as process:
        try:
            if port:
                eventually(lambda: is_listening(port))
            yield process
        finally:
            process.kill()
