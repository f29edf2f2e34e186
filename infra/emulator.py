"""Runs a command with an emulator of AWS on loopback: emulator.py COMMAND..."""

import logging
import os
import subprocess
import sys
import threading

from moto.server import DomainDispatcherApplication, create_backend_app
from moto.sqs.models import Queue
from werkzeug.serving import make_server

# moto has no locks: without this one, a cancelled transaction erases other clients' writes.
turn = threading.Condition()
moto = DomainDispatcherApplication(create_backend_app)


def one_at_a_time(environ, start_response):
    with turn:
        return moto(environ, start_response)


# A long poll gives its turn up between looks, which also finds a message whose delay has run out.
Queue.wait_for_messages = lambda queue, timeout: turn.wait(0.1)


def main():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, one_at_a_time, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    env = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    env.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.port}",
        AWS_REGION="us-east-1",
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_EC2_METADATA_DISABLED="true",
    )
    return subprocess.call(sys.argv[1:], env=env)


if __name__ == "__main__":
    sys.exit(main())
