import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import pytest

from facelatch.device.cameras import sources
from facelatch.device.cameras.frames import as_seen
from facelatch.device.cameras.sources import attached_cameras, open_camera
from facelatch.device.settings import CameraSettings
from facelatch.models.errors import InputError
from support.data import at_door, orl, portrait, save, scene
from support.mjpeg import mjpeg_camera
from support.processes import COMMAND, error_line, eventually, free_port, program, running

SIZE = (640, 480)
PASSWORD = "hunter2secret"
BITS = 16
SERVER = """
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
{others}
authInternalUsers:
  - user: door
    pass: {password}
    permissions: [{{action: publish}}, {{action: read}}]
paths:
  door:
"""


def next_picture(frames):
    return eventually(lambda: [frame.bgr for frame in [next(frames)] if frame.bgr is not None])[0]


@contextmanager
def rtsp_server(tmp_path, port):
    binary = program("mediamtx")
    newer = b'json:"moq' in Path(binary).read_bytes()  # its own version number is not reliable
    others = "\n".join(
        f"{name}: false" for name in ["rtmp", "hls", "webrtc", "srt", *["moq"] * newer]
    )
    (tmp_path / "server.yml").write_text(SERVER.format(port=port, password=PASSWORD, others=others))
    with running(binary, tmp_path / "server.yml", port=port, stdout=subprocess.DEVNULL) as server:
        yield server


@contextmanager
def publishing(url, picture, sent_at):
    """Sends `picture` as H.264, with each frame's number drawn along its top."""
    source = "-f rawvideo -pix_fmt bgr24 -s 640x480 -r 15 -probesize 32 -i -"
    codec = "-c:v libx264 -preset ultrafast -tune zerolatency -g 15 -pix_fmt yuv420p -threads 1"
    words = [*f"-v quiet {source} {codec} -rtsp_transport tcp -f rtsp".split(), url]
    with running(program("ffmpeg"), *words, stdin=subprocess.PIPE, bufsize=0) as encoder:

        def feed():
            with suppress(OSError, ValueError):
                while True:
                    frame = picture.copy()
                    frame[:40] = (255 * (len(sent_at) >> np.arange(BITS) & 1)).repeat(40)[:, None]
                    sent_at.append(time.monotonic())
                    encoder.stdin.write(frame.tobytes())
                    time.sleep(1 / 15)

        threading.Thread(target=feed, daemon=True).start()
        yield encoder


def test_rtsp_frames_stay_fresh_while_the_reader_is_slow(tmp_path):
    port, sent_at = free_port(), []
    url = f"rtsp://door:{PASSWORD}@127.0.0.1:{port}/door"
    camera = closing(open_camera(url, SIZE).frames())
    with rtsp_server(tmp_path, port), publishing(url, scene(), sent_at), camera as frames:
        next_picture(frames)
        ages_s = []
        for _ in range(10):
            time.sleep(0.5)  # very slow inference
            bits = next_picture(frames)[20, 20::40, 0] > 128
            ages_s.append(time.monotonic() - sent_at[bits @ (1 << np.arange(BITS))])
    assert max(ages_s) < 0.3


def test_the_door_outlives_its_stream_and_never_logs_the_password(verifier, tmp_path):
    verifier.enroll("Ada", orl(5, 1))
    port, log = free_port(), tmp_path / "log"
    url = f"rtsp://door:{PASSWORD}@127.0.0.1:{port}/door"

    def until(words, count):
        eventually(lambda: log.read_text().count(words) >= count, 60)

    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        words = [*COMMAND, "run", "--camera", url, "--listen", "off"]
        door = stack.enter_context(running(*words, stdout=output, stderr=output))
        until("does not answer", 1)
        for start in (0, 2):  # the second time, the server has been restarted
            with rtsp_server(tmp_path, port) as server, publishing(url, at_door(5, 2), []):
                until("Recognised Ada", start + 1)
                if not start:
                    server.send_signal(signal.SIGSTOP)
                    until("stopped sending frames", 1)
                    server.send_signal(signal.SIGCONT)
                    until("Recognised Ada", 2)
            time.sleep(3 * (not start))
        door.terminate()
        assert door.wait(30) == 0
    assert PASSWORD not in log.read_text()


def test_a_mistyped_address_is_not_repeated():
    assert PASSWORD not in error_line("run", "--camera", f"rtps://door:{PASSWORD}@127.0.0.1/a")


def test_http_stream():
    with (
        mjpeg_camera(portrait()) as camera,
        closing(open_camera(camera.url, SIZE).frames()) as frames,
    ):
        assert cv2.absdiff(next_picture(frames), portrait()).mean() < 4


def test_gstreamer_gives_bgr_and_starts_again_when_its_pipeline_ends():
    program("gst-launch-1.0")
    camera = open_camera("gst:videotestsrc is-live=true pattern=red num-buffers=3", (322, 240))
    with closing(camera.frames()) as frames:
        for _ in range(5):
            picture = next_picture(frames)
            assert picture.shape == (240, 322, 3)
            assert picture.mean((0, 1)) == pytest.approx([0, 0, 255], abs=3)


def test_a_jetson_s_pipeline_is_valid_gstreamer_once_nvidia_s_elements_are_replaced():
    from facelatch.device.cameras.gstreamer import csi_pipeline

    program("gst-launch-1.0")
    pipeline = csi_pipeline(1, SIZE).replace(
        "nvarguscamerasrc sensor-id=1", "videotestsrc pattern=white"
    )
    pipeline = pipeline.replace("(memory:NVMM)", "").replace(
        "nvvidconv", "videoconvert ! videoscale add-borders=0"
    )
    with closing(open_camera(f"gst:{pipeline}", SIZE).frames()) as frames:
        assert next_picture(frames).min() > 250  # cropped to shape, with no black bars


@pytest.fixture
def picamera(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "support" / "boards")
    from picamera2 import Picamera2

    Picamera2.picture = portrait()
    yield Picamera2
    del sys.modules["picamera2"]


@pytest.mark.parametrize("absent_error", [IndexError, RuntimeError])
def test_a_pi_camera_is_found_sees_everything_in_bgr_and_recovers(picamera, absent_error):
    camera = open_camera("auto", SIZE)
    with closing(camera.frames()) as frames:
        assert (next_picture(frames) == cv2.resize(portrait(), SIZE)).all()
        assert picamera.opened.config["sensor"] == {"output_size": (1640, 1232)}
        assert not picamera.opened.config["queue"]
        picamera.absent_error, picamera.picture = absent_error, None
        eventually(lambda: "ribbon cable" in (camera.problem or ""))
        picamera.absent_error, picamera.picture = None, portrait()
        eventually(lambda: camera.problem is None)
    assert picamera.opened is None


def test_only_real_cameras_are_found(tmp_path, monkeypatch):
    nodes = [
        ("usb1", "Webcam", 0),
        ("usb1", "Webcam", 1),
        ("soc", "bcm2835-codec", 0),
        ("soc", "vi-output, imx219", 0),
    ]
    (tmp_path / "class").mkdir()
    for number, (bus, name, index) in enumerate(nodes):
        (node := tmp_path / bus / f"video{number}").mkdir(parents=True)
        (node / "name").write_text(name)
        (node / "index").write_text(f"{index}\n")
        (tmp_path / "class" / node.name).symlink_to(node)
    monkeypatch.setattr(sources, "VIDEO_DEVICES", tmp_path / "class")
    assert attached_cameras() == ["csi:0", "/dev/video0"]


def test_a_folder_plays_in_natural_order_at_ten_frames_a_second(tmp_path):
    for number in (10, 9, 1):
        save(tmp_path / "frames" / f"f{number}.PNG", np.full((4, 4, 3), number, np.uint8))
    frames = open_camera("frames", SIZE).frames()
    assert [(frame.at_s, frame.bgr.max()) for frame in frames] == [(0, 1), (0.1, 9), (0.2, 10)]


def test_a_file_that_is_no_video_is_refused(tmp_path):
    (tmp_path / "clip.mp4").write_text("words")
    with pytest.raises(InputError, match="not a video"):
        next(open_camera("clip.mp4", SIZE).frames())


def test_rotation_then_mirroring_then_the_region():
    upright = portrait()
    from_camera = np.ascontiguousarray(np.rot90(upright[:, ::-1]))
    settings = CameraSettings(rotation=90, mirrored=True, region=(0.25, 0, 1, 0.5))
    assert np.array_equal(as_seen(from_camera, settings), upright[:300, 128:])
