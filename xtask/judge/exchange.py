"""One call: the generated client on one side, and a server on loopback on the other."""

import base64
import json
import subprocess
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cases import Response
from spec import Direction, Json, Object
from values import File

API_KEY = "the-judges-own-key"


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes


class Exchange:
    def __init__(self, driver: str) -> None:
        self.response = Response()
        self.request: Request | None = None
        # What each union of the last call was read as, with the direction of its value.
        self.choices: list[tuple[Direction, Object]] = []
        exchange = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self) -> None:
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                exchange.request = Request(self.command, self.path, self.headers, body)
                reply(self, exchange.response)

            do_GET = do_PUT = do_POST = do_DELETE = do_OPTIONS = do_HEAD = do_PATCH = do_TRACE = (
                serve
            )

            def log_message(self, format: str, *args: object) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [driver, f"http://127.0.0.1:{server.server_port}", API_KEY]
        self.driver = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, subject: str, inputs: Object, response: Response) -> Object:
        """Returns the driver's `Ok` or `Err`. The received request, if any, is in `request`."""
        self.response, self.request = response, None
        assert self.driver.stdin and self.driver.stdout
        case = {"subject": subject, "inputs": inputs, "status": response.status}
        self.driver.stdin.write(json.dumps(case).encode() + b"\n")
        self.driver.stdin.flush()
        said = json.loads(self.driver.stdout.readline())
        self.choices = said["choices"]
        outcome: Object = said["outcome"]
        return outcome


def reply(handler: BaseHTTPRequestHandler, response: Response) -> None:
    status = {"": "200", "default": "599"}.get(
        response.status, response.status.upper().replace("XX", "98")
    )
    text = json.dumps(response.body) if response.is_json else response.body or ""
    handler.send_response_only(int(status))
    if response.media:
        handler.send_header("Content-Type", response.media.replace("*", "example"))
    for name, (value, is_json) in response.headers.items():
        handler.send_header(name, json.dumps(value) if is_json else header_text(value))
    handler.send_header("Content-Length", str(len(text.encode())))
    handler.end_headers()
    handler.wfile.write(text.encode())


def header_text(value: Json) -> str:
    if isinstance(value, list):
        return ",".join(map(header_text, value))
    return value if isinstance(value, str) else json.dumps(value)


def for_the_driver(body: Json, kind: str) -> Json:
    """A body as its Rust type reads it from JSON."""
    if kind == "binary":
        return list(body.encode())
    if kind != "multipart":
        return body
    if isinstance(body, File):
        return {"$fileName": "a.bin", "$base64": base64.b64encode(body.encode()).decode()}
    if isinstance(body, dict):
        return {name: for_the_driver(it, kind) for name, it in body.items()}
    return [for_the_driver(it, kind) for it in body] if isinstance(body, list) else body
