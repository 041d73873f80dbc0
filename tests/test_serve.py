import asyncio
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from serving import CODES, PATIENCE, ROOT, answer_on, serving

from hf_cner.data.notes import Note
from hf_cner.inference.service.access import api_key_for
from hf_cner.inference.service.batcher import BATCH_SIZE, Batcher
from hf_cner.inference.service.workers import SAMPLE_NOTE, Order
from hf_cner.model.errors import CnerError

MAX_BODY = 1_100_000
NOTES = [json.loads(line)["text"] for line in (ROOT / "examples" / "notes.jsonl").read_bytes().splitlines()[:16]]
NOTES += [SAMPLE_NOTE, "", "咬𬌗痛\r\n無發熱"]
PRIVATE = "张三zhangsan"


@pytest.fixture(scope="module")
def service():
    with serving(*CODES, "--max-body", MAX_BODY, "--max-queue", MAX_BODY) as running:
        yield running
        running.process.terminate()
        assert running.process.communicate(timeout=PATIENCE)[0] == ""  # so no call has put a note in the log


def spans_in(value):
    """Each dict with offsets, at any depth."""
    found = []
    json.loads(json.dumps(value), object_hook=lambda part: found.append(part) or part)
    return [part for part in found if "start" in part]


def test_eight_clients_and_a_list_get_the_commands_rows(service, run, tmp_path):
    lines = [json.dumps({"id": str(number), "text": text}) for number, text in enumerate(NOTES, 1)]
    (tmp_path / "notes.jsonl").write_text("\n".join(lines))
    status, output, _ = run("tag", "--input", "notes.jsonl", *CODES)
    expected = [json.loads(line) for line in output.splitlines()]
    assert status == 0 and len(expected) == len(NOTES)
    for row in expected:
        for found in row["entities"]:
            found["score"] = pytest.approx(found["score"], abs=2e-4)  # its last digit may depend on the batch

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(lambda line: service.call("/tag", line)[1], lines)) == expected
    assert service.call("/tag", {"texts": NOTES}) == (200, expected)
    assert service.call("/tag", {"texts": []}) == (200, [])
    assert service.call("/health") == (200, {"status": "ready"})


def test_utf16_offsets_hold_for_every_nested_span(service):
    text = SAMPLE_NOTE.replace("。", "。𬌗。") + "\ud83d咬𬌗痛"
    units = text.encode("utf-16-le", "surrogatepass")
    row = service.call("/tag", {"text": text, "offsets": "utf16"})[1]
    assert all(any(found[field] for found in row["entities"]) for field in ("site", "time", "value"))
    for span in spans_in(row):
        assert units[2 * span["start"] : 2 * span["end"]].decode("utf-16-le", "surrogatepass") == span["text"]
    for span in spans_in(service.call("/tag", {"text": text})[1]):
        assert text[span["start"] : span["end"]] == span["text"]
    assert service.call("/tag", {"texts": [text], "offsets": "utf16"})[1] == [row]


def test_a_bad_note_in_a_list_fails_only_itself(service):
    status, rows = service.call("/tag", {"texts": ["无恶心", None, {"text": PRIVATE}, "a" * 1_000_001, "发热"]})
    assert status == 200 and [row["id"] for row in rows] == list("12345")
    assert ["error" in row for row in rows] == [False, True, True, True, False]
    assert "1,000,000" in rows[3]["error"] and "zhangsan" not in str(rows)
    assert rows[4]["entities"][0]["text"] == "发热"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (PRIVATE.encode(), 400),
        (f'{{"text": "{PRIVATE}'.encode(), 400),
        (f'{{"text": "{PRIVATE}"}}'.encode("gbk"), 400),
        (b"[" * 5000, 400),
        (b"", 400),
        (json.dumps([PRIVATE]), 422),
        ({PRIVATE: "无恶心"}, 422),
        ({"\ud83d": "无恶心"}, 422),
        ({"text": [PRIVATE]}, 422),
        ({"texts": PRIVATE}, 422),
        ({"text": PRIVATE, "texts": [PRIVATE]}, 422),
        ({"text": PRIVATE, "offsets": PRIVATE}, 422),
        ({"text": PRIVATE, "offset": "utf16"}, 422),
        ({"text": PRIVATE, "id": [PRIVATE]}, 422),
        ({"texts": [PRIVATE], "id": "7"}, 422),
        ({"texts": [PRIVATE] * 10_001}, 422),
        ({"text": PRIVATE + "a" * 1_000_000}, 422),
        ({}, 422),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_no_error_quotes_the_request(service, body, status):
    given, answer = service.call("/tag?text=zhangsan", body)
    assert given == status and list(answer) == ["error"]
    assert not re.search("张三|zhangsan", answer["error"])


def test_a_large_body_is_refused_before_it_is_sent(service):
    with service.announce(MAX_BODY + 1) as connection:
        answer = answer_on(connection)
        assert answer.status == 413 and b"1,100,000 bytes" in answer.read()
    assert service.call("/tag", iter([b" " * 100_000] * 12))[0] == 413  # in chunks, so without a declared length
    assert service.call("/tag", iter([b'{"text":', b'""}']))[0] == 200


def test_a_full_queue_answers_503_until_there_is_room(service):
    with service.admit(MAX_BODY) as first:
        with service.announce(100) as second:
            answer = answer_on(second)
            assert (answer.status, answer.getheader("Retry-After")) == (503, "1")
        assert service.call("/health")[0] == 200
        first.sendall(b'{"text": ""}'.ljust(MAX_BODY))
        assert answer_on(first).status == 200
    assert service.call("/tag", {"text": "发热"})[0] == 200


@pytest.mark.parametrize("path", ["/tag", "/page/findings"])
def test_a_page_from_elsewhere_is_refused(service, path):
    for headers in ({"Host": "example.test"}, {"Host": "127.0.0.1.example.test"}, {"Origin": "http://example.test"}):
        assert service.call(path, {"text": "发热"}, **headers)[0] == 403
    assert service.call("/tag", {"text": "发热"}, Host="localhost:80", Origin="http://localhost:80")[0] == 200


def test_the_description_types_every_key_of_an_answer(service):
    description = service.call("/openapi.json")[1]
    schemas = description["components"]["schemas"]
    findings = service.call("/tag", {"text": SAMPLE_NOTE})[1]["entities"]
    assert schemas["Finding"]["required"] == list(findings[0])
    assert "allergy" in schemas["Finding"]["properties"]["assertion"]["enum"]
    for field, name in {"value": "Value", "dose": "Dose", "time": "Time", "site": "Site", "codes": "Code"}.items():
        value = next(found[field] for found in findings if found[field])
        assert schemas[name]["required"] == list(value[0] if isinstance(value, list) else value)
    assert set(re.findall(r"'\$ref': '#/components/schemas/(\w+)'", str(description))) == set(schemas)
    assert service.call("/docs")[0] == service.call("/redoc")[0] == 404  # they would need the internet


@pytest.mark.parametrize("program", ["curl", "javac"])
def test_the_documented_calls_work(service, program, tmp_path):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    manual = (ROOT / "docs" / "service.md").read_text(encoding="utf-8").replace("http://127.0.0.1:8000", service.url)
    if program == "curl":
        [call] = re.findall("^curl .*", manual, re.MULTILINE)
        command = ["sh", "-c", call]
    else:
        (tmp_path / "Tag.java").write_text(re.findall("```java\n(.*?)```", manual, re.DOTALL)[0], encoding="utf-8")
        command = ["java", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-XX:TieredStopAtLevel=1", "Tag.java"]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, timeout=PATIENCE)
    row = json.loads(output)
    last = row["entities"][-1]
    assert row["text"].encode("utf-16-le")[2 * last["start"] : 2 * last["end"]].decode("utf-16-le") == last["text"]


def test_two_workers_behind_a_key_outlive_a_death_and_finish_their_work_on_sigterm():
    key = {"Authorization": "Bearer open-sesame"}
    with serving("--workers", 2, "--fields", "assertion", key="open-sesame") as service:
        for headers in ({}, {"Authorization": "Bearer open"}, {"Authorization": "Bearer é"}):
            assert service.call("/tag", {"text": "发热"}, **headers)[0] == 401
        assert service.call("/openapi.json")[1]["paths"]["/tag"]["post"]["security"] == [{"key": []}]

        workers = [child for child in psutil.Process(service.process.pid).children() if "--pipe" in child.cmdline()]
        assert len(workers) == 2
        workers[0].kill()
        texts = [f"{PRIVATE}，{SAMPLE_NOTE}"] * 200  # more than two batches
        status, rows = service.call("/tag", {"texts": texts}, Host="ner.example.test", **key)
        assert status == 200 and [row["text"] for row in rows] == texts
        assert list(rows[0]["entities"][0]) == ["start", "end", "label", "text", "score", "assertion"]

        body = json.dumps({"texts": texts}).encode()
        with service.admit(len(body), **key) as connection:
            os.killpg(service.process.pid, signal.SIGTERM)  # the whole group, as systemd does
            with pytest.raises(subprocess.TimeoutExpired):
                service.process.wait(0.4)
            connection.sendall(body)
            assert [len(row["entities"]) for row in json.load(answer_on(connection))] == [
                len(rows[0]["entities"])
            ] * 200
        log = service.process.communicate(timeout=PATIENCE)[0]  # it ends when no child holds the pipe any more
        assert service.process.returncode == 0
        assert len(log.splitlines()) == 1 and "WorkerDiedError" in log and "zhangsan" not in log


def test_another_address_needs_a_key(run, monkeypatch):
    monkeypatch.delenv("HF_CNER_API_KEY", raising=False)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("hf_cner.inference.service.server._bound_socket", lambda *_: pytest.fail("it would listen"))
    for host in ("0.0.0.0", "::", "", "192.0.2.1", "localhost.example.test"):
        status, _, message = run("serve", "--host", host)
        assert status == 1 and "HF_CNER_API_KEY" in message
    assert [api_key_for(host) for host in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    monkeypatch.setenv("HF_CNER_API_KEY", "open-sesame\n")
    assert api_key_for("0.0.0.0") == "open-sesame"
    monkeypatch.setenv("HF_CNER_API_KEY", "芝麻开门")
    with pytest.raises(CnerError, match="ASCII"):
        api_key_for("0.0.0.0")


def test_a_port_in_use_or_a_wrong_setting_stops_it_at_the_start(run, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, message = run("serve", "--port", taken.getsockname()[1])
    assert status == 1 and "cannot listen on 127.0.0.1" in message
    status, _, message = run("serve", "--port", 0, "--labels", "没有")
    assert status == 1 and "没有" in message


def through_a_batcher(worker, requests):
    async def ask_all():
        batcher = Batcher([worker])
        async with batcher.running():
            return await asyncio.gather(*(batcher.tag([Order(Note("1", text)) for text in each]) for each in requests))

    return asyncio.run(ask_all())


def test_requests_share_batches_and_a_long_list_does_not_hold_up_a_note():
    batches = []

    def worker(orders):
        batches.append([order.note.text[0] for order in orders])
        return [order.note.text.encode() for order in orders]

    requests = [[letter * (BATCH_SIZE // 2) for letter in "abcde"], ["x"], ["y"]]
    assert through_a_batcher(worker, requests) == [[text.encode() for text in texts] for texts in requests]
    assert batches == [list("axyb"), list("cd"), list("e")]


def test_a_note_that_breaks_the_tagger_fails_alone_and_stays_out_of_the_log(caplog):
    def worker(orders):
        return [str(int(order.note.text)).encode() for order in orders]  # int() quotes what it cannot read

    assert through_a_batcher(worker, [["1", PRIVATE], ["3"]]) == [[b"1", None], [b"3"]]
    assert "ValueError" in caplog.text and "zhangsan" not in caplog.text
