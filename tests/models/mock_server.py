"""An OpenAI-compatible server on loopback that does as a test says."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CHAT = "/v1/chat/completions"


class MockServer(ThreadingHTTPServer):
    """`routes` maps a path to JSON, or to a function of the exchange."""

    def __init__(self, routes):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.routes, self.requests = routes, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def chats(self):
        return [request.body for request in self.requests if request.path.endswith("completions")]

    def stop(self):
        self.shutdown()
        self.server_close()


class Exchange(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        self.server.requests.append(self)
        route = self.server.routes.get(self.path)
        with suppress(ConnectionError):
            if route is None:
                self.fail(404, "no such page")
            else:
                route(self) if callable(route) else self.answer(route)

    do_POST = do_GET

    def log_message(self, *_):
        pass

    def begin(self, status=200, kind="text/event-stream", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Retry-After-Ms": "1", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def answer(self, content, status=200):
        self.begin(status, "application/json")
        self.wfile.write(json.dumps(content).encode())

    def fail(self, status, message):
        self.answer({"error": {"message": message}}, status)

    def send(self, text, index=0, finish=None):
        choice = {"index": index, "delta": {"content": text}, "finish_reason": finish}
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def say(self, *texts, finish="stop"):
        """One text for each choice, in small pieces that take turns."""
        self.begin()
        for start in range(0, max(map(len, texts)), 3):
            for index, text in enumerate(texts):
                self.send(text[start : start + 3], index)
        for index in range(len(texts)):
            self.send(None, index, finish)
        self.wfile.write(b"data: [DONE]\n\n")

    def wait_for_hang_up(self):
        self.rfile.read(1)
        self.has_hung_up = True


def listing(*names, **more):
    return {"data": [{"id": name, **more} for name in names]}
