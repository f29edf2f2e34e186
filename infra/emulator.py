"""Runs a command with an emulator of AWS on loopback: emulator.py [--localstack PYTHON] COMMAND...

That is moto or, with the Python that LocalStack is installed in, LocalStack for all but DynamoDB.
"""

import collections
import contextlib
import copy
import functools
import logging
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from http.client import HTTPConnection
from urllib.parse import quote
from xml.sax import saxutils

import jsonpath_ng.ext
from moto.dynamodb.models.table import Table
from moto.server import DomainDispatcherApplication, create_backend_app
from moto.sqs.models import Queue
from werkzeug.serving import make_server
from werkzeug.wrappers import Request

# moto has no locks: without this one, a cancelled transaction erases other clients' writes.
turn = threading.RLock()
moto = DomainDispatcherApplication(create_backend_app)


def one_at_a_time(environ, start_response):
    with turn:
        return moto(environ, start_response)


# A long poll gives its turn up until its own queue gets a message. With many idle queues, waking them all would take most of the time.
arrivals = collections.defaultdict(lambda: threading.Condition(turn))
add_message = Queue.add_message


def wait_for_messages(queue, timeout):
    may_reappear = bool(queue._messages)  # once its delay or its visibility timeout has run out
    arrivals[queue.name].wait(0.2 if may_reappear else timeout)


def add_and_wake(queue, message):
    add_message(queue, message)
    arrivals[queue.name].notify_all()


Queue.wait_for_messages, Queue.add_message = wait_for_messages, add_and_wake

# moto builds a parser for each path in each event that it sends to a target.
jsonpath_ng.ext.parse = functools.cache(jsonpath_ng.ext.parse)

query_table = Table.query


def query_partition(table, hash_key, range_comparison, range_objs, limit, start, forward, projections, index_name=None, *more, **named):
    """moto sorts a whole table for each query, so it is shown only the partition."""
    if not index_name:
        table = copy.copy(table)
        table.items = {hash_key: table.items[hash_key]} if hash_key in table.items else {}
    return query_table(table, hash_key, range_comparison, range_objs, limit, start, forward, projections, index_name, *more, **named)


Table.query = query_partition


@contextlib.contextmanager
def localstack(python):
    """Yields the port of a LocalStack that runs without Docker."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home, open(f"{home}/log", "w+") as log:
        # It would otherwise serve DNS on every address, send telemetry and fetch a certificate.
        env = dict(
            PATH=os.environ["PATH"], HOME=home, TMPDIR=home, FILESYSTEM_ROOT=home, AWS_EC2_METADATA_DISABLED="true",
            GATEWAY_LISTEN=f"127.0.0.1:{port}", LOCALSTACK_HOST=f"127.0.0.1:{port}", SQS_ENDPOINT_STRATEGY="off",
            DNS_ADDRESS="0", DISABLE_EVENTS="1", SKIP_SSL_CERT_DOWNLOAD="1", SKIP_INFRA_DOWNLOADS="1", SQS_DISABLE_CLOUDWATCH_METRICS="1",
            SERVICES="s3,sqs,events,cloudformation,secretsmanager,sts,iam", EAGER_SERVICE_LOADING="1", LS_LOG="warn",
        )  # fmt: skip
        server = subprocess.Popen([python, "-m", "localstack.runtime.main"], env=env, stdout=log, stderr=log)
        try:
            with open(log.name) as written:
                said = ""
                while "Ready." not in (said := said + written.read()):
                    if server.poll() is not None:
                        sys.exit(f"LocalStack did not start:\n{said}")
                    time.sleep(0.2)
            yield port
        finally:
            server.kill()
            server.wait()


def mend_listing(forward, uri):
    """Asked to escape keys, LocalStack also compares them escaped with the one to start after, and so takes "é" for "%C3%A9".

    S3 compares the keys themselves. So LocalStack is asked for them as they are, and they are escaped here.
    """
    path, _, query = uri.partition("?")
    fields = query.split("&")
    if "list-type=2" not in fields or "encoding-type=url" not in fields:
        return forward(uri)
    fields.remove("encoding-type=url")
    reply, body = forward(f"{path}?{'&'.join(fields)}")
    body = re.sub(r"(?<=<Key>)[^<]*", lambda key: quote(saxutils.unescape(key[0])), body.decode()).encode()
    reply.headers.replace_header("Content-Length", str(len(body)))
    return reply, body


def in_front_of(port):
    """Returns a server that leaves only DynamoDB to moto, since LocalStack's is a download."""

    def serve(environ, start_response):
        if environ.get("HTTP_X_AMZ_TARGET", "").startswith("DynamoDB"):
            return one_at_a_time(environ, start_response)
        request = Request(environ)
        headers = {name: value for name, value in request.headers if name not in ("Expect", "Transfer-Encoding")}

        def forward(uri):
            with contextlib.closing(HTTPConnection("127.0.0.1", port)) as connection:
                connection.request(request.method, uri, request.get_data(), headers)
                reply = connection.getresponse()
                return reply, reply.read()

        reply, body = mend_listing(forward, environ["RAW_URI"])
        start_response(f"{reply.status} {reply.reason}", [pair for pair in reply.getheaders() if pair[0].lower() not in ("transfer-encoding", "date")])
        return [body]

    return serve


def main():
    if sys.argv[1] != "--localstack":
        return run(one_at_a_time, sys.argv[1:])
    with localstack(sys.argv[2]) as port:
        return run(in_front_of(port), sys.argv[3:])


def run(application, command):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    env = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    env.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.port}",
        AWS_REGION="us-east-1",
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_EC2_METADATA_DISABLED="true",
    )
    return subprocess.call(command, env=env)


if __name__ == "__main__":
    sys.exit(main())
