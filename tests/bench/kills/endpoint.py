"""A web hook's receiver on loopback, which is slow and at times down."""
import contextlib
import http.server
import random
import threading
import time

from harness.services import free_port
from kills.loop import pause


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        endpoint = self.server.endpoint
        size = int(self.headers["Content-Length"])
        body = self.rfile.read(size)
        if len(body) < size:
            return
        endpoint.received.append((self.headers["webhook-id"], body))
        time.sleep(endpoint.random.uniform(0, 0.1))
        self.send_response(204)
        self.end_headers()

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the daemon was killed
            super().handle()

    def log_message(self, *arguments):
        pass


class Endpoint:
    def __init__(self, seed):
        self.random = random.Random(f"{seed} answers")
        self.received = []  # (webhook-id, body), in order
        self._outages = random.Random(f"{seed} outages")
        self._server = None
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}/"

    def open(self):
        self._server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", self._port), _Handler)
        self._server.endpoint = self
        threading.Thread(target=self._server.serve_forever, args=[0.01],
                         daemon=True).start()

    def close(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        self._server = None

    def come_and_go(self, is_over):
        """Starts down, and ends up."""
        while True:
            yield from pause(self._outages.uniform(3, 8), is_over)
            self.open()
            if (yield from pause(self._outages.uniform(3, 12), is_over)):
                return
            self.close()
