"""Time each feature through each interface, cold and warm, and see that a long note costs no more than its length.

    python benchmarks/interfaces.py --data ccks2017/ --table icd10.xlsx

The notes repeat the training notes of `--data`, and the dictionary holds their mentions. A coder gets one mention for
each note, and remembers those that it has met: coding.py times distinct ones. The service has one thread. This needs
Java, and an idle machine for a few minutes.

Each interface starts in a fresh process, which imports this file again: that is why heavy imports come late.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, closing
from dataclasses import replace
from http.client import HTTPConnection
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import results

import hf_cner

SENTENCE = "患者上腹部疼痛，无恶心呕吐。"
CODED = "疾病和诊断"
# Relative paths lead into the working folder.
EXTRAS = {"dictionary": "dictionary.tsv", "codes": {CODED: "coder"}}
EXTRA_OPTIONS = f"--dictionary dictionary.tsv --codes {CODED}=coder"
COMMANDS = {
    "tag, to JSON Lines": "tag --input {notes}",
    "with a dictionary and codes": f"tag --input {{notes}} {EXTRA_OPTIONS}",
    "to CSV": "tag --input {notes} --output {notes}.csv",
    "to Parquet": "tag --input {notes} --output {notes}.parquet",
    "to HTML": "tag --input {notes} --output {notes}.html",
    "to xlsx": "tag --input {notes} --output {notes}.xlsx",
    "code": "code --input {terms} --table coder",
    "evaluate --model": "evaluate --data {notes} --model starter",
    "evaluate --predictions --report": "evaluate --data {notes} --predictions {notes} --report {notes}.report.html",
    "check": "check --data {notes}",
    "convert": "convert {notes} {notes}.conll",
}
# Each is repeated to make a long note. The findings give the rules something to work on.
LONG_NOTES = {
    "digits": "肌酐" + "1234567890" * 1000,
    "dates": "2019年3月4日发热，",
    "headings": "既往史：高血压 查体：",
    "line breaks": "\n" * 20 + "无发热",
}


class Sample(NamedTuple):
    texts: list[str]
    entities: list[list[dict]]
    terms: list[str]
    notes_file: str
    terms_file: str


Features = Iterator[tuple[str, Callable[[Sample], object]]]  # an interface's features, each set up when its turn comes


def in_python() -> Features:
    ner = hf_cner.pipeline()
    yield "pipeline, on a list", lambda sample: ner(sample.texts)
    yield "note by note", lambda sample: list(map(ner, sample.texts))
    yield "annotate", lambda sample: list(map(ner.annotate, sample.texts, sample.entities))
    bare = hf_cner.pipeline(fields=[])
    yield "on a list, without fields", lambda sample: bare(sample.texts)
    full = hf_cner.pipeline(**EXTRAS)
    yield "on a list, with a dictionary and codes", lambda sample: full(sample.texts)
    coder = hf_cner.coder("coder")
    yield "coder", lambda sample: coder(sample.terms)
    yield "load_dataset", lambda sample: hf_cner.load_dataset(sample.notes_file)


def through_the_stock_pipeline() -> Features:
    import transformers

    from hf_cner.hub.locating import STARTER

    ner = transformers.pipeline("token-classification", str(STARTER), aggregation_strategy="simple", device="cpu")
    yield "stock pipeline", lambda sample: ner(sample.texts)


def on_spark() -> Features:
    from pyspark.sql import SparkSession

    from hf_cner.inference.spark import tag_dataframe

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:

        def tag(sample: Sample, **options: object) -> None:
            notes = spark.read.schema("id string, text string").json(sample.notes_file).repartition(2)
            tag_dataframe(notes, **options).write.format("noop").mode("overwrite").save()

        yield "Spark, loading the model each time", tag
        yield "with a dictionary and codes", lambda sample: tag(sample, **EXTRAS)


def over_http() -> Features:
    from service import SERVE, running

    def post(request: dict) -> None:
        connection.request("POST", "/tag", json.dumps(request, ensure_ascii=False).encode())
        answer = connection.getresponse()
        answer.read()
        if answer.status != 200:
            sys.exit(f"the service answered {answer.status}")

    def tag_list(sample: Sample) -> None:
        post({"texts": sample.texts})

    serve = SERVE, "serve", "--port", "0"
    with running(*serve) as server, closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        yield "service, on a list", tag_list
        yield "note by note", lambda sample: [post({"text": text}) for text in sample.texts]
    with (
        running(*serve, *EXTRA_OPTIONS.split()) as server,
        closing(HTTPConnection("127.0.0.1", server.port)) as connection,
    ):
        yield "on a list, with a dictionary and codes", tag_list


def time_features(interface: Callable[[], Features], samples: list[Sample], started: float) -> list[list]:
    """A row for each feature. The first also has the seconds from `started` to the first sentence's result."""
    rows: list[list] = []
    for name, call in interface():
        call(samples[0])
        row = [name, "" if rows else time.time() - started]
        for sample in samples:
            before = time.perf_counter()
            call(sample)
            row.append(time.perf_counter() - before)
        rows.append(row)
    return rows


def time_in_new_process(interface: Callable[[], Features], samples: list[Sample]) -> list[list]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(time_features, interface, samples, time.time()).result()


def run(*arguments: str, **environment: str) -> tuple[float, float]:
    """The seconds that `hf-cner` takes from start to exit, and its peak memory in MB."""
    command = [Path(sys.executable).with_name("hf-cner"), *arguments]
    started = time.perf_counter()
    options = {"env": os.environ | environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def time_long_notes(length: int) -> list[list]:
    """The first row is what a run costs without a long note."""
    rows: list[list] = [["one sentence", *run("tag", SENTENCE), "", ""]]
    for name, unit in LONG_NOTES.items():
        rows.append([name])
        for size in (length // 10, length):
            text = (unit * (size // len(unit) + 1))[:size]
            Path("long.jsonl").write_text(json.dumps({"text": text}), encoding="utf-8")
            rows[-1] += run("tag", "--input", "long.jsonl")
    return rows


def write_samples(data: Path, sizes: list[int]) -> list[Sample]:
    """One sentence, and then each number of notes. It also writes the dictionary."""
    from hf_cner.data.corpus import read_splits
    from hf_cner.data.notes import Entity, Note
    from hf_cner.io.writers.labelled import write_notes
    from hf_cner.io.writers.rows import entity_row

    source = [note for note in read_splits(data, ("train",))["train"] if note.entities]
    groups = [[Note("1", SENTENCE, [Entity(2, 5, "解剖部位")])]]
    groups += [[replace(note, id=str(at)) for at, note in zip(range(size), cycle(source))] for size in sizes]
    samples = []
    for number, notes in enumerate(groups):
        entities = [[entity_row(entity, note.text) for entity in note.entities] for note in notes]
        terms = ["".join(own[0]["text"].split()) for own in entities]
        sample = Sample([note.text for note in notes], entities, terms, f"notes{number}.jsonl", f"terms{number}.txt")
        with Path(sample.notes_file).open("w", encoding="utf-8") as stream:
            write_notes(notes, stream, "jsonl")
        Path(sample.terms_file).write_text("\n".join(terms), encoding="utf-8")
        samples.append(sample)
    labels = {"".join(each["text"].split()): each["label"] for own in samples[-1].entities for each in own}
    Path("dictionary.tsv").write_text("".join(f"{term}\t{label}\n" for term, label in labels.items()), encoding="utf-8")
    return samples


def measure(data: Path, table: Path, notes: int, length: int) -> dict[str, dict]:
    tables = {}

    def report(header: list[str], rows: list[list]) -> None:
        tables[header[0]] = {"columns": header[1:], "rows": rows}
        results.print_table(
            header, ([f"{cell:.3g}" if isinstance(cell, float) else cell for cell in row] for row in rows)
        )

    os.environ["NUMBA_CACHE_DIR"] = str(Path.cwd())  # it starts empty
    start_up = [
        ["hf-cner tag, the first time ever", run("tag", SENTENCE)[0]],
        ["hf-cner tag", run("tag", SENTENCE)[0]],
        ["hf-cner code --save, the first time ever", run("code", "--table", str(table), "--save", "coder")[0]],
    ]
    report(["start-up", "seconds"], start_up)
    samples = write_samples(data, [notes // 10, notes])
    run("tag", "--input", samples[1].notes_file, *EXTRA_OPTIONS.split())  # compiles the loops that are left

    columns = [f"{size:,} characters: {unit}" for size in (length // 10, length) for unit in ("seconds", "MB")]
    report(["one long note", *columns], time_long_notes(length))

    sizes = [f"{len(sample.texts):,} notes ({sum(map(len, sample.texts)):,} characters)" for sample in samples[1:]]
    rows = []
    for name, line in COMMANDS.items():
        lines = [line.format(notes=sample.notes_file, terms=sample.terms_file) for sample in samples]
        rows.append([name, *(run(*own.split())[0] for own in lines)])
    report(["hf-cner, seconds from start to exit", "one sentence", *sizes], rows)

    rows = time_in_new_process(in_python, samples)
    rows += time_features(over_http, samples, time.time())  # the service is a new process itself
    rows += time_in_new_process(on_spark, samples)
    rows += time_in_new_process(through_the_stock_pipeline, samples)
    report(["calls, seconds", "one sentence, cold", "warm", *sizes], rows)
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="labelled notes")
    parser.add_argument("--table", type=Path, required=True, help="codes and names of diagnoses")
    parser.add_argument("--notes", type=int, default=4_000, help="a first sample has a tenth as many")
    parser.add_argument("--length", type=int, default=1_000_000, help="of a long note; a first has a tenth of it")
    arguments = parser.parse_args()
    data, table = arguments.data.resolve(), arguments.table.resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        tables = measure(data, table, arguments.notes, arguments.length)
    results.save("interfaces", tables)


if __name__ == "__main__":
    main()
