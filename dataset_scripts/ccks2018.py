"""Turn your copy of CCKS-2018 into a Parquet dataset that `datasets.load_dataset` opens.

python dataset_scripts/ccks2018.py --data ccks2018 --output ccks2018-dataset
"""

import argparse
import sys
from pathlib import Path

from hf_cner.data.exporting import export_dataset
from hf_cner.model.errors import CnerError

DESCRIPTION = """\
Chinese admission notes (history of present illness) from task 1 of the CCKS-2018 evaluation, labelled with clinical
entities by Yidu Cloud.

These are real hospital notes, released for that evaluation only. They may name people. Do not share this dataset
unless your agreement with its owners allows it."""


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds train/ and test/")
    parser.add_argument("--output", type=Path, required=True, help="a new folder for the dataset")
    parser.add_argument("--seed", type=int, default=0, help="chooses the 20%% of training notes used for validation")
    parser.add_argument("--push", metavar="REPO_ID", help="also upload it to the Hub, as a private dataset")
    parser.add_argument("--public", action="store_true", help="make the uploaded dataset public")
    options = parser.parse_args(arguments)
    if options.public and not options.push:
        parser.error("--public needs --push")
    try:
        files = export_dataset(options.data, options.output, "CCKS-2018 clinical entities", DESCRIPTION, options.seed)
        print(f"Wrote {options.output}", file=sys.stderr)
        if options.push:
            from hf_cner.hub import upload_folder

            upload_folder(options.output, options.push, files=files, repo_type="dataset", public=options.public)
            print(f"Uploaded {options.push}", file=sys.stderr)
    except CnerError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
