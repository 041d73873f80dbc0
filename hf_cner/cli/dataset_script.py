"""The command line that the scripts in dataset_scripts/ share."""

import argparse
import sys
from pathlib import Path

from hf_cner.data.exporting import export_dataset
from hf_cner.model.errors import CnerError


def export_corpus(usage: str | None, title: str, description: str) -> None:
    """Turn the user's copy of a corpus into a dataset whose card has this title and description."""
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the corpus")
    parser.add_argument("--output", type=Path, required=True, help="a new folder for the dataset")
    parser.add_argument("--seed", type=int, default=0, help="chooses the 20%% of training notes used for validation")
    parser.add_argument("--push", metavar="REPO_ID", help="also upload it to the Hub, as a private dataset")
    parser.add_argument("--public", action="store_true", help="make the uploaded dataset public")
    parser.add_argument("--skip-bad-rows", action="store_true", help="leave out and count faulty rows and spans")
    options = parser.parse_args()
    if options.public and not options.push:
        parser.error("--public needs --push")
    try:
        files = export_dataset(
            options.data, options.output, title, description, options.seed, skip_bad_rows=options.skip_bad_rows
        )
        print(f"Wrote {options.output}", file=sys.stderr)
        if options.push:
            from hf_cner.hub import upload_folder

            upload_folder(options.output, options.push, files=files, repo_type="dataset", public=options.public)
            print(f"Uploaded {options.push}", file=sys.stderr)
    except CnerError as error:
        sys.exit(f"error: {error}")
