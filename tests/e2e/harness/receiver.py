"""Web hook endpoints on loopback: a recording server, and Alertmanager."""
import base64
import dataclasses
import hmac
import http.server
import json
import ssl
import threading
import time
import urllib.request

from harness.process import wait_until
from harness.services import free_port

SECRET = "whsec_" + base64.b64encode(bytes(range(200, 232))).decode()
TOKEN = "T0KEN-in-the-path"


@dataclasses.dataclass
class Request:
    time: float
    headers: object
    raw: bytes
    status: int

    @property
    def body(self):
        return json.loads(self.raw)

    def is_signed_with(self, secret):
        """As the Standard Webhooks specification has a receiver check it."""
        stamp = self.headers["webhook-timestamp"]
        content = f"{self.headers['webhook-id']}.{stamp}.".encode() + self.raw
        key = base64.b64decode(secret.removeprefix("whsec_"))
        digest = base64.b64encode(hmac.digest(key, content, "sha256")).decode()
        return (self.headers["webhook-signature"] == f"v1,{digest}"
                and abs(self.time - int(stamp)) < 2)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers = (receiver.answers or [(204, {})]).pop(0)
        receiver.requests.append(
            Request(time.time(), self.headers, raw, status))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver:
    """Refuses connections until start(). Gives the (status, headers) of answers
    first, and then accepts everything. pem makes it https."""

    def __init__(self, answers=(), pem=None):
        self.answers = list(answers)
        self.requests = []
        self._server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.receiver = self
        self._server.socket.bind(("127.0.0.1", 0))
        self._pem = pem
        self._started = False
        port = self._server.socket.getsockname()[1]
        self.url = f"http{'s' if pem else ''}://127.0.0.1:{port}/{TOKEN}"

    def stall(self):
        """Takes connections, and never answers."""
        self._server.server_activate()
        return self

    def start(self):
        self.stall()
        if self._pem:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self._pem)
            self._server.socket = context.wrap_socket(self._server.socket,
                                                      server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.02],
                         daemon=True).start()
        self._started = True
        return self

    def close(self):
        if self._started:
            self._server.shutdown()
        self._server.server_close()

    def accepted(self, count):
        """Waits for that many, and returns the bodies of all."""
        def bodies():
            return [each.body for each in self.requests if each.status < 300]
        wait_until(lambda: len(bodies()) >= count, f"{count} deliveries")
        return bodies()


class Alertmanager:
    def __init__(self, sandbox):
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}/api/v2/alerts"
        config = sandbox.write("alertmanager.yml", json.dumps(
            {"route": {"receiver": "none"}, "receivers": [{"name": "none"}]}))
        sandbox.start([
            "prometheus-alertmanager", f"--config.file={config}",
            f"--storage.path={sandbox.tmp}/alertmanager",
            f"--web.listen-address={address}", "--cluster.listen-address=",
        ]).wait_for_stderr("Listening on")

    def firing(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url, timeout=30) as answer:
            return json.load(answer)
