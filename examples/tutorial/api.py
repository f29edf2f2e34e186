"""Plays a paid API at API_URL. It charges a cent for each idempotency key, and keeps its count in bill.txt."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

TOPICS = ("refund", "delivery", "password")
CALL_SECONDS = 0.2

lock = threading.Lock()
keys: list[str] = []


def charge(key: str) -> None:
    with lock:
        keys.append(key)
        charged = len(set(keys))
        Path("bill.txt").write_text(f"{charged} calls charged, {len(keys) - charged} repeats not charged\n")


def answer(path: str, text: str) -> str:
    if path == "/classify":
        return next((topic for topic in TOPICS if topic in text.lower()), "other")
    return "We are sorry. Your money is on its way."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        charge(self.headers["Idempotency-Key"])
        time.sleep(CALL_SECONDS)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"text": answer(self.path, text), "cents": 1}).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keep the reader's terminal quiet."""


class Server(ThreadingHTTPServer):
    request_queue_size = 100

    def handle_error(self, request: object, client_address: object) -> None:
        """The tutorial kills callers while they wait for their answers."""


Server(("127.0.0.1", urlsplit(os.environ["API_URL"]).port or 80), Handler).serve_forever()
