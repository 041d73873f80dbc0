"""Turn your copy of CCKS-2018 into a Parquet dataset that `datasets.load_dataset` opens.

The folder holds train/ and test/.

python dataset_scripts/ccks2018.py --data ccks2018 --output ccks2018-dataset
"""

from hf_cner.cli.dataset_script import export_corpus

DESCRIPTION = """\
Chinese admission notes (history of present illness) from task 1 of the CCKS-2018 evaluation, labelled with clinical
entities by Yidu Cloud.

These are real hospital notes, released for that evaluation only. They may name people. Do not share this dataset
unless your agreement with its owners allows it."""

if __name__ == "__main__":
    export_corpus(__doc__, "CCKS-2018 clinical entities", DESCRIPTION)
