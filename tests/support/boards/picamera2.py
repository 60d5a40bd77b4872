"""Stands in for Picamera2 0.3.38 with a v2 camera, with the traps that its source has."""

import time
from concurrent.futures import TimeoutError

import cv2

MODES = {(640, 480): 1280, (1640, 1232): 3280, (1920, 1080): 1920, (3280, 2464): 3280}


class Picamera2:
    picture = None  # BGR; None is a stalled camera
    absent_error = None
    opened = None
    sensor_modes = tuple(
        {"size": s, "crop_limits": (0, 0, w, w * 3 // 4)} for s, w in MODES.items()
    )

    @staticmethod
    def global_camera_info():
        return [
            {"Id": "/base/soc/i2c0mux/i2c@1/imx219@10"},
            {"Id": "/base/scb/usb@0,0-1:1.0-046d:0825"},
        ]

    def __init__(self, camera_num=0):
        if self.absent_error:
            raise self.absent_error
        if Picamera2.opened:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        Picamera2.opened, self.job_queued, self.started = self, False, False

    def create_preview_configuration(self, main, queue=True, sensor=None):
        return {"main": {"format": "XBGR8888", **main}, "queue": queue, "sensor": sensor}

    def configure(self, config):
        self.config = config

    def start(self):
        self.started = True

    def capture_array(self, name="main", wait=None):
        assert self.started
        assert wait, "this would wait for ever"
        if self.picture is None:
            self.job_queued = True
            raise TimeoutError
        time.sleep(0.02)
        picture = cv2.resize(self.picture, self.config[name]["size"])
        codes = {"BGR888": cv2.COLOR_BGR2RGB, "XBGR8888": cv2.COLOR_BGR2RGBA}
        code = codes.get(self.config[name]["format"])
        return picture if code is None else cv2.cvtColor(picture, code)

    def cancel_all_and_flush(self):
        self.job_queued = False

    def close(self):
        assert not self.job_queued, "this would hang behind the queued job"
        Picamera2.opened = None
