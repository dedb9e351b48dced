"""A loopback stand-in for ModelScope and for a Hugging Face mirror, which may serve no listing."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

MODEL = "owner/model"
COMMIT = "c" * 40
UNNEEDED = {"README.md": b"hello", "onnx/model.onnx": b"x", "pytorch_model.bin": b"x", "a.py": b""}


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


class Hub(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, files, model=MODEL):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.model = files, model
        self.hashes = {name: hashlib.sha256(body).hexdigest() for name, body in files.items()}
        self.requests = self.listings = 0
        self.limited = ""  # Requests whose address has this get a 429.
        self.sent = []  # The name and first byte of each download.
        self.silent = self.refuses = self.lists = False
        self.drop_after = None  # Bytes, after which each connection is cut.
        self.past_half = threading.Event()  # Cleared, it holds large files half way.
        self.past_half.set()
        self.ended = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def replace(self, name, body):
        self.files[name], self.hashes[name] = body, hashlib.sha256(body).hexdigest()

    def close(self):
        self.ended.set()
        self.past_half.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        hub.requests += 1
        if hub.silent:
            hub.ended.wait()
        elif hub.refuses:
            self.respond(403, b"")
        elif hub.limited and hub.limited in self.path:
            self.respond(429, b'{"Code": 429, "Message": "Slow down"}', {"Retry-After": 0})
        elif hub.lists and url.path == f"/api/models/{hub.model}/tree/main":
            files = [
                {"type": "file", "path": name, "size": len(body), "oid": hub.hashes[name][:40]}
                for name, body in hub.files.items()
            ]
            self.respond(200, json.dumps(files).encode())
        elif url.path == f"/api/v1/models/{hub.model}/repo/files":
            hub.listings += self.command == "GET"
            files = [
                {"Path": name, "Type": "blob", "Size": len(body), "Sha256": hub.hashes[name]}
                for name, body in hub.files.items()
            ]
            self.respond(200, json.dumps({"Data": {"Files": files}}).encode())
        elif url.path == f"/api/v1/models/{hub.model}/repo":
            self.send_file(parse_qs(url.query)["FilePath"][0])
        elif url.path.startswith(
            (f"/{hub.model}/resolve/main/", f"/{hub.model}/resolve/{COMMIT}/")
        ):
            self.send_file(url.path.split("/", 5)[-1])
        else:
            self.respond(404, b"")

    def send_file(self, name):
        hub = self.server
        if name not in hub.files:
            return self.respond(404, b"")
        body = hub.files[name]
        headers = {"ETag": f'"{hub.hashes[name]}"', "X-Repo-Commit": COMMIT}
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
        if "Range" in self.headers:
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        if self.command == "GET":
            hub.sent.append((name, start))
        return self.respond(206 if "Range" in self.headers else 200, body[start:], headers)

    def respond(self, status, body, headers=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            body = body[: self.server.drop_after]
            with suppress(OSError):
                self.wfile.write(body[: len(body) // 2])
                if len(body) > 5_000_000:
                    self.server.past_half.wait()
                self.wfile.write(body[len(body) // 2 :])
