"""Web servers on loopback for Saltag to fetch from: a plain one, and a stand-in Label Studio."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit


class Seen(NamedTuple):
    path: str
    query: dict
    headers: dict
    body: bytes


class Reply(NamedTuple):
    body: object = b""
    """Bytes, or an iterable of them, which is sent with no declared length."""
    status: int = 200
    headers: tuple = ()


def redirect(address):
    return Reply(status=302, headers=[("Location", address)])


class Host:
    def __init__(self):
        self.routes, self.seen = {}, []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.host = self
        self.name = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.name}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def serve(self, path, reply):
        """`reply` is bytes, a Reply, or a function that gives a Reply. Returns its address."""
        self.routes[path] = Reply(reply) if isinstance(reply, bytes) else reply
        return self.url + path

    def answer(self, request):
        reply = self.routes.get(request.path, Reply(status=404))
        return reply() if callable(reply) else reply


class StudioHost(Host):
    """Answers as Label Studio 1.23 does, but in pages of two tasks."""

    LEGACY_TOKEN = "0123456789abcdef0123456789abcdef01234567"
    PERSONAL_TOKEN = "header.personal-access-token.signature"

    def __init__(self):
        super().__init__()
        self.access_token = "first.access.token"
        self.tasks = {}
        """By project id."""

    def answer(self, request):
        if request.path == "/api/token/refresh/":
            if json.loads(request.body) != {"refresh": self.PERSONAL_TOKEN}:
                return Reply(status=401)
            return Reply(json.dumps({"access": self.access_token}).encode())
        valid = (f"Token {self.LEGACY_TOKEN}", f"Bearer {self.access_token}")
        if request.headers.get("Authorization") not in valid:
            return Reply(status=401)
        if request.path == "/api/tasks/":
            return self._page(int(request.query["project"]), int(request.query["page"]))
        return super().answer(request)

    def _page(self, project, number):
        tasks = self.tasks[project]
        tasks = tasks(number) if callable(tasks) else tasks
        shown = tasks[2 * number - 2 : 2 * number]
        if number > 1 and not shown:
            return Reply(status=404)
        return Reply(json.dumps({"total": len(tasks), "tasks": shown}).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Seen(address.path, query, dict(self.headers), body)
        self.server.host.seen.append(request)
        reply = self.server.host.answer(request)
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in reply.headers:
                self.send_header(name, value)
            is_whole = isinstance(reply.body, bytes)
            if is_whole:
                self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            for chunk in [reply.body] if is_whole else reply.body:
                self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *_):
        pass
