"""`python -m hf_cner.starter.build`: rebuild the starter model, its card and the sample data."""

import argparse
import logging
import os
from pathlib import Path

import torch

import hf_cner
from hf_cner.hub.locating import STARTER
from hf_cner.io.files import replacing
from hf_cner.model.card import render_card
from hf_cner.model.stored_format import CARD, RECORD, read_config, read_json
from hf_cner.starter.generator import generate_notes
from hf_cner.starter.samples import write_samples

logger = logging.getLogger("hf_cner.starter")

SEED = 0
NOTES = 100_000
RECIPE = Path(__file__).parent / "recipe.toml"
EXAMPLES = Path(__file__).parents[2] / "examples"

_REMARKS = """\
This is hf_cner's starter model. It learnt only from model-written synthetic notes, drawn from a grammar and term lists
that follow the CCKS-2018 and CCKS-2019 guidelines. Its two layers overlap: the diagnosis 胃癌 holds the body part 胃.
Its development notes are synthetic too, so their scores say nothing about real notes.
`python -m hf_cner.starter.build` rebuilds it."""
_TEST_REMARKS = """

The test notes are real. Their labels were rebuilt from a public character-tagged copy. The model trained on no real
note, but its grammar was tuned on CCKS training notes, so expect less on notes from elsewhere."""


def train_starter(folder: Path, count: int = NOTES) -> None:
    """Train on `count` synthetic notes and twice as many fragments."""
    notes = generate_notes(count, SEED) + generate_notes(2 * count, SEED, rule="fragment")
    hf_cner.train(notes, folder, recipe=RECIPE, seed=SEED, overwrite=True)
    for code in folder.glob("*.py"):  # the package has this code, and saving the model elsewhere copies it
        code.unlink()


def write_starter_card(folder: Path, ccks: str | os.PathLike[str] | None) -> None:
    """With the CCKS-2018 corpus, the card gains the scores on its test notes."""
    card = render_card(
        read_config(folder),
        read_json(folder / RECORD),
        dataset="CCKS-2018",
        test_scores=hf_cner.evaluate(ccks, model=folder) if ccks else None,
        remarks=_REMARKS + (_TEST_REMARKS if ccks else ""),
        name="starter",
    )
    with replacing(folder / CARD) as temporary:
        temporary.write_text(card, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the starter model, its card and examples/, in a checkout.")
    parser.add_argument("--data", type=Path, help="the CCKS-2018 folder, read only to put test scores on the card")
    data = parser.parse_args().data
    if not (EXAMPLES.parent / "pyproject.toml").is_file():
        parser.error("run this in a checkout: it would overwrite the installed package")
    if data and not (data / "test").is_dir():
        parser.error(f"{data} has no test folder")
    logging.basicConfig(format="%(message)s")
    logger.setLevel(logging.INFO)
    torch.set_num_threads(1)  # sums, and so the weights, depend on the number of threads
    write_samples(EXAMPLES)
    logger.info("wrote %s; training takes several minutes", EXAMPLES)
    train_starter(STARTER)
    write_starter_card(STARTER, data)
    logger.info("wrote %s", STARTER)


if __name__ == "__main__":
    main()
