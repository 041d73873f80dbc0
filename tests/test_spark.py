import os
import shutil
import sys

import pytest

import hf_cner
from hf_cner.clinical.annotators import choose_fields
from hf_cner.data.fields import table_columns
from hf_cner.inference.spark import tag_dataframe
from hf_cner.model.errors import CnerError

sql = pytest.importorskip("pyspark.sql")
pytestmark = pytest.mark.skipif(not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="needs Java")


@pytest.fixture
def spark(monkeypatch, tmp_path):
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(tmp_path),
        "spark.sql.execution.arrow.maxRecordsPerBatch": "4",
    }
    with sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        yield session


def test_two_spark_workers_give_the_single_process_result(spark, model_dir, sample_notes):
    texts = [None, "", "", "", *(note.text for note in sample_notes[:20]), "𬌗面疼痛😷，无发热"]
    rows = [(f"{number:03}", text, number) for number, text in enumerate(texts)]
    notes = spark.createDataFrame(rows, "id string, `note.body` string, Score int").coalesce(2)
    terms = [("𬌗面", "解剖部位"), ("疼痛", "症状描述")]
    findings = tag_dataframe(notes, model_dir, text_column="Note.Body", keep_columns=["score"], dictionary=terms)
    further = table_columns([field for field in choose_fields(None) if field.name not in ("assertion", "cue", "site")])
    spark_types = {"string": "string", "int64": "bigint", "double": "double", "bool": "boolean"}
    assert findings.dtypes[10:] == [(column.name, spark_types[column.type]) for column in further]

    ner = hf_cner.pipeline(model_dir, dictionary=terms)
    expected = [
        {
            "note_id": note_id,
            "input_Score": number,
            **{key: each[key] for key in ("start", "end", "assertion", "cue")},
            "label": each["entity_group"],
            "text": each["word"],
            "site": "、".join(part["text"] for part in each["site"]) or None,
            "score": pytest.approx(each["score"], abs=1e-4),
        }
        for note_id, text, number in rows
        for each in ner(text or "")
    ]
    assert len(expected) > 20 and notes.rdd.getNumPartitions() == 2
    assert [row.asDict() for row in findings.select(findings.columns[:10]).collect()] == expected

    with pytest.raises(Exception, match="note 000: a note has 1,000,001 characters"):
        long = notes.withColumn("text", sql.functions.repeat(sql.functions.lit("1"), 1_000_001))
        tag_dataframe(long.limit(1), model_dir).collect()
    with pytest.raises(CnerError, match="no column text"):
        tag_dataframe(notes, model_dir)
    with pytest.raises(CnerError, match="not strings"):
        tag_dataframe(notes, model_dir, text_column="score")
