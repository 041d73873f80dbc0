import csv
import io
import itertools
import json
import shutil
import stat
import tempfile
from types import SimpleNamespace

import pytest

import hf_cner
from hf_cner.data.corpus import read_evaluation_notes
from hf_cner.data.notes import Note
from hf_cner.inference import chunks
from hf_cner.inference.bulk import TaggingJob
from hf_cner.inference.fingerprint import fingerprint
from hf_cner.io.writers import sheets
from hf_cner.model.errors import CnerError


class Killed(Exception):
    pass


def kill(count):
    raise Killed


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 300)


@pytest.fixture
def rows(sample_notes):
    texts = [note.text for note in sample_notes[:20]] + ["", "𬌗面疼痛😷\r\n伴\u2028发热"]
    return [{"id": f"{number:03}", "text": text, "patient": f"p{number % 3}"} for number, text in enumerate(texts)]


@pytest.fixture
def source(tmp_path, rows):
    return write_rows(tmp_path / "notes.jsonl", rows)


@pytest.fixture
def tagged_ids(monkeypatch):
    """The ids of the notes that reach the model."""
    ids, tag_chunk = [], chunks.ChunkTagger.__call__

    def recording(self, notes):
        ids.extend(note.id for note in notes)
        return tag_chunk(self, notes)

    monkeypatch.setattr(chunks.ChunkTagger, "__call__", recording)
    return ids


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def spool_of(output):
    (spool,) = output.with_name(output.name + ".partial").glob("*.rows")
    return spool


def test_rows_are_the_pipelines_findings_in_input_order(tmp_path, model_dir, source, rows):
    counts = []
    TaggingJob(source, model_dir, keep_columns=["patient"], progress=counts.append).save(tmp_path / "out.jsonl")
    written, ner = read_rows(tmp_path / "out.jsonl"), hf_cner.pipeline(model_dir)
    assert any(row["entities"] for row in written)
    for row, got in zip(rows, written, strict=True):
        expected = ner(row["text"])
        for finding in expected:
            finding["label"], finding["text"] = finding.pop("entity_group"), finding.pop("word")
            finding["score"] = pytest.approx(finding["score"], abs=1e-4)
        assert got == {**row, "entities": expected}
    assert len(counts) > 1 and counts == sorted(counts) and counts[-1] == len(rows)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.jsonl", "out.jsonl"]


def test_two_workers_write_and_say_what_one_does(tmp_path, model_dir, source, caplog):
    caplog.set_level("INFO", "hf_cner")
    for count in (1, 2):
        TaggingJob(source, model_dir, workers=count, dictionary=iter([("𬌗面", "牙")])).save(
            tmp_path / f"{count}.jsonl"
        )
    assert (tmp_path / "1.jsonl").read_bytes() == (tmp_path / "2.jsonl").read_bytes()
    assert read_rows(tmp_path / "2.jsonl")[-1]["entities"][0]["label"] == "牙"
    assert sum("adds 1 labels" in message for message in caplog.messages) == 2


def test_a_workers_error_keeps_its_message(tmp_path, model_dir, source):
    with pytest.raises(CnerError, match="there is no label 无此"):
        TaggingJob(source, model_dir, workers=2, site_labels=["无此"]).save(tmp_path / "out.jsonl")
    assert not list(tmp_path.glob("out*"))


def test_an_endless_input_is_streamed(model_dir):
    numbers = itertools.count()
    findings = TaggingJob((Note(str(number), "") for number in numbers), model_dir).findings()
    assert next(iter(findings))[0].id == "0" and next(numbers) < 50


def test_a_job_cut_at_any_byte_resumes_with_no_note_lost_or_doubled(tmp_path, model_dir, source, rows, tagged_ids):
    output = tmp_path / "out.jsonl"
    TaggingJob(source, model_dir).save(output)
    whole = output.read_bytes()
    line_end = whole.index(b"\n", len(whole) // 2)
    for cut, tail in [(7, b""), (line_end, b""), (line_end + 1, b""), (line_end - 9, b"\0\0\n"), (len(whole), b"")]:
        output.write_text("earlier")
        output.chmod(0o600)
        with pytest.raises(Killed):
            TaggingJob(source, model_dir, progress=kill).save(output, overwrite=True)
        assert output.read_text() == "earlier"
        spool_of(output).write_bytes(whole[:cut] + tail)
        tagged_ids.clear()
        job = TaggingJob(source, model_dir)
        job.save(output, overwrite=True)
        assert output.read_bytes() == whole
        assert (job.notes, job.without_findings) == (len(rows), whole.count(b'"entities":[]'))
        assert tagged_ids == [row["id"] for row in rows[whole[:cut].count(b"\n") :]]
        assert mode(output) == 0o600 and not (tmp_path / "out.jsonl.partial").exists()


@pytest.mark.parametrize("change", ["note", "shorter input", "dictionary", "model"])
def test_work_is_reused_only_where_nothing_changed(tmp_path, model_dir, source, rows, tagged_ids, change):
    model = shutil.copytree(model_dir, tmp_path / "model")
    terms, output = tmp_path / "terms.txt", tmp_path / "out.csv"
    terms.write_text("发热\t甲\n", encoding="utf-8")
    with pytest.raises(Killed):
        TaggingJob(source, model, dictionary=terms, progress=lambda count: count == len(rows) and kill(count)).save(
            output
        )
    reusable = {"note": 5, "shorter input": 5}.get(change, 0)
    if change == "note":
        rows[5]["text"] += "发热"
    elif change == "shorter input":
        del rows[5:]
    elif change == "dictionary":
        terms.write_text("发热\t乙\n", encoding="utf-8")
    else:
        (model / "config.json").write_bytes((model / "config.json").read_bytes() + b" ")
    write_rows(source, rows)
    tagged_ids.clear()
    TaggingJob(source, model, dictionary=terms).save(output)
    assert tagged_ids == [row["id"] for row in rows[reusable:]]
    TaggingJob(source, model, dictionary=terms).save(tmp_path / "fresh.csv")
    assert output.read_bytes() == (tmp_path / "fresh.csv").read_bytes()


def test_a_coders_contents_are_in_the_fingerprint(tmp_path):
    (tmp_path / "saved").mkdir()
    digests = []
    for contents in ("a", "b", "b"):
        (tmp_path / "saved/table").write_text(contents)
        coders = [tmp_path / "saved", tmp_path / "saved/table", SimpleNamespace(fingerprint=contents)]
        digests.append([fingerprint({"codes": {"手术": coder}}) for coder in coders])
    assert digests[1] == digests[2] and not set(digests[0]) & set(digests[1])


def test_a_job_of_an_earlier_release_starts_again_and_says_so(tmp_path, model_dir, source, rows, caplog):
    folder = tmp_path / "out.jsonl.partial"
    folder.mkdir(0o755)
    (folder / "0123456789abcdef.rows").write_text('{"id": "000", "text": "", "entities": []}\n')
    modes = []
    TaggingJob(source, model_dir, progress=lambda _: modes.append(mode(folder))).save(tmp_path / "out.jsonl")
    assert "starting from the top" in caplog.text and set(modes) == {0o700} and not folder.exists()
    assert len(read_rows(tmp_path / "out.jsonl")) == len(rows)


def test_a_file_is_not_replaced_unasked_even_if_it_appears_meanwhile(tmp_path, model_dir, source, tagged_ids):
    output = tmp_path / "out.csv"
    with pytest.raises(CnerError, match="--overwrite"):
        TaggingJob(source, model_dir, progress=lambda _: output.write_text("corrected")).save(output)
    tagged_ids.clear()
    with pytest.raises(CnerError, match="--overwrite"):
        TaggingJob(source, model_dir).save(output)
    assert output.read_text() == "corrected"
    output.unlink()
    TaggingJob(source, model_dir).save(output)
    assert not tagged_ids and mode(output) == 0o600


def test_a_workbook_is_made_in_the_jobs_private_folder_alone(tmp_path, model_dir, source, monkeypatch):
    """A kill leaves what is on the disk at that moment."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    folder, finish, seen = tmp_path / "out.xlsx.partial", sheets.Sheet.finish, set()

    def look(sheet):
        seen.update(path for path in tmp_path.rglob("*") if path.is_file())
        assert mode(folder) == 0o700
        finish(sheet)

    monkeypatch.setattr(sheets.Sheet, "finish", look)
    (folder / "unfinished-output").mkdir(parents=True)
    (folder / "unfinished-output/left by a kill").write_text("发热", encoding="utf-8")
    TaggingJob(source, model_dir).save(tmp_path / "out.xlsx")
    assert len(seen) > 5 and {path for path in seen if not path.is_relative_to(folder)} == {source}

    too_long = Note("1", "发热", columns={"more": "痛" * 40_000})
    with pytest.raises(CnerError, match="too long"):
        TaggingJob([too_long], model_dir).save(tmp_path / "failed.xlsx")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes.jsonl", "out.xlsx", "tmp"]


def test_a_second_job_on_the_same_output_is_refused(tmp_path, model_dir, source, rows):
    rival, output = TaggingJob(source, model_dir), tmp_path / "out.jsonl"

    def interfere(count):
        with pytest.raises(CnerError, match="another job"):
            rival.save(output)

    TaggingJob(source, model_dir, progress=interfere).save(output)
    assert [row["id"] for row in read_rows(output)] == [row["id"] for row in rows]


def test_bad_rows_are_named_and_the_rest_are_tagged(tmp_path, model_dir, caplog):
    lines = ['{"text": "发热"}', '{"text": "张三', json.dumps({"text": "a" * 1_000_001}), '{"text": "咳嗽"}']
    (tmp_path / "notes.jsonl").write_text("\n".join(lines), encoding="utf-8")
    job = TaggingJob(tmp_path / "notes.jsonl", model_dir)
    assert [note.text for note, _ in job.findings()] == ["发热", "咳嗽"]
    assert (job.notes, job.bad_rows) == (2, 2)
    assert "notes.jsonl:2" in caplog.text and "notes.jsonl:3" in caplog.text and "张三" not in caplog.text


def test_inputs_are_never_replaced(tmp_path, model_dir, source):
    before = source.read_bytes()
    (tmp_path / "link.jsonl").symlink_to(source)
    for output, message in [
        (source, "also an input"),
        (tmp_path / "link.jsonl", "also an input"),
        (tmp_path, "folder"),
    ]:
        with pytest.raises(CnerError, match=message):
            TaggingJob(source, model_dir).save(output)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/1.txt").write_text("发热", encoding="utf-8")
    with pytest.raises(CnerError, match="inside the input folder"):
        TaggingJob(tmp_path / "notes", model_dir).save(tmp_path / "notes/out.jsonl")
    with pytest.raises(CnerError, match="no note"):
        TaggingJob([], model_dir)
    assert source.read_bytes() == before


@pytest.mark.parametrize("format", ["jsonl", "json", "doccano", "label-studio"])
def test_formats_for_review_read_back_with_the_least_confident_first(tmp_path, model_dir, source, format):
    tagged = {note.text: note.entities for note, _ in TaggingJob(source, model_dir).findings() if note.text}
    TaggingJob(source, model_dir, least_confident_first=True).save(tmp_path / "out.json", format)
    notes = [note for note in read_evaluation_notes(tmp_path / "out.json") if note.entities]
    assert notes and {note.text for note in notes} == {text for text, entities in tagged.items() if entities}
    for note in notes:
        assert [(e.start, e.end, e.label) for e in note.entities] == [
            (e.start, e.end, e.label) for e in tagged[note.text]
        ]
    lowest = [min(entity.score for entity in tagged[note.text]) for note in notes]
    assert lowest == sorted(lowest)

    stream = io.StringIO(newline="")
    TaggingJob(source, model_dir, least_confident_first=True).write(stream, format)
    assert stream.getvalue().encode() == (tmp_path / "out.json").read_bytes()


def test_kept_columns_never_hide_the_outputs_own(tmp_path, model_dir):
    note = Note("007", "发热\ud800", columns={"id": "a", "text": "b", "score": "c"})
    options = {"dictionary": [("发热", "症状")]}
    TaggingJob([note], model_dir, **options).save(tmp_path / "out.jsonl")
    (row,) = read_rows(tmp_path / "out.jsonl")
    assert (row["id"], row["text"], row["input_id"], row["input_text"]) == ("007", note.text, "a", "b")
    TaggingJob([note], model_dir, **options).save(tmp_path / "out.csv")
    first = next(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))
    assert (first["note_id"], first["text"], first["score"], first["input_score"]) == ("007", "发热", "1.0", "c")
