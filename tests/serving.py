"""The real service, started by its command on a free port of 127.0.0.1."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-c", "from hf_cner.cli import main; main()"]
CODES = ["--codes", f"疾病和诊断={ROOT / 'examples' / 'codes.csv'}"]
PATIENCE = 60  # seconds


class Service:
    def __init__(self, process, port):
        self.process, self.port, self.url = process, port, f"http://127.0.0.1:{port}"

    def call(self, path, body=None, **headers):
        """The status and the parsed answer. A dict is sent as JSON."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            body = json.dumps(body) if isinstance(body, dict) else body
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    def announce(self, length, **headers):
        """A connection on which only the head of a request has been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        headers |= {"Host": "127.0.0.1", "Content-Length": length}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        connection.sendall(f"POST /tag HTTP/1.1\r\n{lines}\r\n".encode())
        return connection

    def admit(self, length, **headers):
        """The same, once the service has taken the request on and waits for its body."""
        connection = self.announce(length, Expect="100-continue", **headers)
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        return connection


def answer_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response


@contextmanager
def serving(*options, key=""):
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", "0", *map(str, options)],
        cwd=ROOT,
        env=os.environ | {"HF_CNER_API_KEY": key},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            log = ""
            while not (ready := re.search(r"ready at http://127\.0\.0\.1:(\d+)", log)):
                line = process.stdout.readline()
                assert line, log
                log += line
            yield Service(process, int(ready[1]))
        finally:
            process.kill()
