"""A network camera on loopback."""

import http.server
import threading
import time
from contextlib import contextmanager, suppress

import cv2

from support.data import noisy


class _Stream(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            while self.server.picture is not None:
                jpeg = cv2.imencode(".jpg", noisy(self.server.picture))[1].tobytes()
                self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n")
                time.sleep(0.1)

    def log_message(self, *_):
        pass


@contextmanager
def mjpeg_camera(picture):
    """Set `.picture` on it to change what it sees."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Stream) as server:
        server.picture, server.url = picture, f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
