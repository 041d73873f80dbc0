"""Time `hf-cner serve` against the pipeline on a list and against a plain FastAPI wrapper, or watch its memory.

    python benchmarks/service.py --data ccks2018/
    python benchmarks/service.py --data ccks2018/ --memory 100000

A request holds one training note of `--data`, and all tag with one thread. The three take turns for several rounds, and
the medians count. It needs an idle machine with two cores. The memory run takes a few minutes.
"""

import argparse
import json
import os
import re
import selectors
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from statistics import median

import psutil
from results import print_table

import hf_cner
from hf_cner.data.corpus import read_splits

SERVE = "from hf_cner.cli import main; main()"
# What a user would write. It is a coroutine that returns a response, which is faster than FastAPI's first example.
PLAIN_WRAPPER = """
import socket, sys, fastapi, pydantic, uvicorn, hf_cner

ner, app = hf_cner.pipeline(sys.argv[1]), fastapi.FastAPI()

class Note(pydantic.BaseModel):
    text: str

@app.post("/tag")
async def tag(note: Note):
    return fastapi.responses.JSONResponse({"text": note.text, "entities": ner(note.text)})

listener = socket.socket(proto=socket.IPPROTO_TCP)
listener.bind(("127.0.0.1", 0))
listener.listen()
print(f"ready at http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
"""
PATIENCE = 60  # seconds


class Server:
    def __init__(self, process: psutil.Popen, port: int) -> None:
        self.process, self.port = process, port

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def load(self, requests: list[bytes], clients: int) -> list[float]:
        """The seconds that each answer took. Bare sockets in one thread leave nearly all of the CPU to the server."""
        waiting, seconds = iter(requests), []
        with ExitStack() as stack, selectors.DefaultSelector() as selector:

            def send_next(connection: socket.socket) -> None:
                if request := next(waiting, None):
                    selector.modify(connection, selectors.EVENT_READ, (time.perf_counter(), bytearray()))
                    connection.sendall(request)

            for _ in range(clients):
                connection = stack.enter_context(socket.create_connection(("127.0.0.1", self.port), PATIENCE))
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                selector.register(connection, selectors.EVENT_READ)
                send_next(connection)
            while len(seconds) < len(requests):
                for key, _ in selector.select(PATIENCE) or sys.exit("the server does not answer"):
                    sent, answer = key.data
                    answer += key.fileobj.recv(1 << 17) or sys.exit("the server closed a connection")
                    if is_whole(answer):
                        seconds.append(time.perf_counter() - sent)
                        send_next(key.fileobj)
        return seconds


def is_whole(answer: bytearray) -> bool:
    head, ended, body = answer.partition(b"\r\n\r\n")
    if ended and not head.startswith(b"HTTP/1.1 200"):
        sys.exit(head.decode())
    return bool(ended) and len(body) == int(re.search(rb"content-length: (\d+)", head)[1])


def as_request(text: str) -> bytes:
    body = json.dumps({"text": text}, ensure_ascii=False).encode()
    head = f"POST /tag HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n".encode() + body


@contextmanager
def running(code: str, *arguments: str) -> Iterator[Server]:
    environment = os.environ | {"OMP_NUM_THREADS": "1", "HF_CNER_API_KEY": ""}
    process = psutil.Popen([sys.executable, "-c", code, *arguments], env=environment, stderr=subprocess.PIPE, text=True)
    try:
        ready = next(line for line in process.stderr if line.startswith("ready at"))
        yield Server(process, int(ready.rpartition(":")[2]))
    finally:
        process.terminate()
        process.wait(PATIENCE)


def timed(function, *arguments) -> float:
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def compare(service: Server, texts: list[str], model: str, rounds: int) -> None:
    ner, requests = hf_cner.pipeline(model, threads=1), list(map(as_request, texts))
    whole, cpu, single = defaultdict(list), defaultdict(list), defaultdict(list)
    with running(PLAIN_WRAPPER, model) as wrapper:
        servers = {"`hf-cner serve`": service, "a plain FastAPI wrapper": wrapper}
        ner(texts)
        for server in servers.values():
            server.load(requests, 8)
        for _ in range(rounds):
            before = time.process_time()
            whole["the pipeline"].append(timed(ner, texts))
            cpu["the pipeline"].append(time.process_time() - before)
            single["the pipeline"] += [timed(ner, text) for text in texts]
            for name, server in servers.items():
                before = server.cpu_seconds()
                whole[name].append(timed(server.load, requests, 8))
                cpu[name].append(server.cpu_seconds() - before)
                single[name] += server.load(requests, 1)

    characters, rows = sum(map(len, texts)), []
    for name in whole:
        seconds, latency = median(whole[name]), median(single[name])
        speed = f"{characters / seconds:,.0f}", f"{median(whole['the pipeline']) / seconds:.0%}"
        added = latency - median(single["the pipeline"])
        rows.append([name, *speed, 1000 * median(cpu[name]) / len(texts), 1000 * latency, 1000 * added])
    speeds = "characters a second: a list, or 8 clients", "against the list", "CPU ms a note"
    print_table(["", *speeds, "one note at a time: median ms", "added ms"], rows)


def watch_memory(service: Server, texts: list[str], count: int) -> None:
    """Each note gets a number of its own, so that a cache of whole notes would show."""
    requests = (as_request(f"{number}\n{text}") for number, text in enumerate(cycle(texts)))
    rows = []
    for tenth in range(1, 11):
        service.load(list(islice(requests, count // 10)), 8)
        rows.append([f"{tenth * (count // 10):,}", service.process.memory_info().rss / 1e6])
    print_table(["requests", "resident MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", required=True, help="labelled notes")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--notes", type=int, default=600, help="at most this many are used")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--memory", type=int, metavar="REQUESTS", help="watch the memory over this many, and time nothing"
    )
    arguments = parser.parse_args()
    texts = [note.text for note in read_splits(arguments.data, ("train",))["train"]][: arguments.notes]
    with running(SERVE, "serve", "--port", "0", "--model", arguments.model) as service:
        if arguments.memory:
            watch_memory(service, texts, arguments.memory)
        else:
            compare(service, texts, arguments.model, arguments.rounds)


if __name__ == "__main__":
    main()
