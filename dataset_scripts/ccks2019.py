"""Turn your copy of CCKS-2019 into a Parquet dataset that `datasets.load_dataset` opens.

The folder holds subtask1_training_part1.txt, subtask1_training_part2.txt and subtask1_test_set_with_answer.json.

python dataset_scripts/ccks2019.py --data ccks2019 --output ccks2019-dataset
"""

from hf_cner.cli.dataset_script import export_corpus

DESCRIPTION = """\
Chinese clinical notes from the entity subtask of the CCKS-2019 evaluation, also known as Yidu-S4K, labelled with six
types by Yidu Cloud. Many of them are also in CCKS-2018, so neither corpus is extra training data for the other.

These are real hospital notes, released for that evaluation only. They may name people. Do not share this dataset
unless your agreement with its owners allows it."""

if __name__ == "__main__":
    export_corpus(__doc__, "CCKS-2019 clinical entities", DESCRIPTION)
