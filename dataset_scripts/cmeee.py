"""Turn your copy of CMeEE into a Parquet dataset that `datasets.load_dataset` opens.

The folder holds CMeEE_train.json and CMeEE_dev.json, of either version. CMeEE_test.json has no labels and is left out.
Version 1 has two empty spans, which need --skip-bad-rows.

python dataset_scripts/cmeee.py --data cmeee --output cmeee-dataset --skip-bad-rows
"""

from hf_cner.cli.dataset_script import export_corpus

DESCRIPTION = """\
Sentences from Chinese medical textbooks, labelled with nine types of entity, some of them nested. CMeEE is a task of
the CBLUE benchmark. The validation split is its official development set.

It was released under CBLUE's own terms. Do not share this dataset unless they allow it."""

if __name__ == "__main__":
    export_corpus(__doc__, "CMeEE medical entities", DESCRIPTION)
