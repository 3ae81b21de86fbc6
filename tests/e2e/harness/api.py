"""Asking the daemon over HTTP."""
import contextlib
import http.client
from typing import NamedTuple

from harness.report import parse_as, parse_report


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Api:
    """A client with the token of whoever the options run `jobpulse web` as."""

    def __init__(self, services, **options):
        self.port = services.web_port
        self.token = services.web_link(**options)["token"]

    def request(self, path, method="GET", headers=None, body=None):
        """Given headers replace the one that holds the token."""
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"}
        with contextlib.closing(http.client.HTTPConnection(
                "127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())

    def get(self, path, shape=None, method="GET"):
        """An answer of that shape, or else a report."""
        reply = self.request(f"/api/v1/{path}", method)
        assert reply.status == 200, reply.body
        assert reply.headers["Content-Type"] == "application/json"
        return parse_as(shape, reply.body) if shape else parse_report(
            reply.body)

    def refusal(self, path, **options):
        """The status and the cause."""
        reply = self.request(f"/api/v1/{path}", **options)
        error = parse_as("api_error", reply.body)
        assert error["status"] == reply.status
        return reply.status, error["error"]
