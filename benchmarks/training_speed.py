"""The batched lattice against the plain loop, on one thread; and cw2vec's time and nearest neighbours."""

import argparse
import time
from itertools import islice
from unittest.mock import patch

import numpy as np
import results
import torch
from lattice_loop import sentence_by_sentence

from hf_cner.model.lattice import LatticeLstm
from hf_cner.model.variants import VARIANTS
from hf_cner.training.batching import batches
from hf_cner.training.building import shape_settings
from hf_cner.training.cw2vec import train_vectors
from hf_cner.training.material import Material
from hf_cner.training.recipe import load_recipe

PROBES = ["恶心", "疼痛", "化疗", "直肠", "肝", "痛", "左"]


def main(data: str, unlabelled: str) -> None:
    recipe = load_recipe("paper")
    material = Material.read(data, recipe, unlabelled, None)
    tokenizer = material.fresh_tokenizer(recipe)

    torch.set_num_threads(1)
    member = next(member for member in recipe.members if member.variant == "lattice")
    lattice = VARIANTS["lattice"]
    model = lattice(lattice.config_class(**member.model, **shape_settings(tokenizer, material.labels))).train()
    sample = list(islice(batches(material.notes, model, tokenizer, member.training, seed=0), 9))
    model(**sample.pop()).loss.backward()
    seconds = {"batched": 0.0, "loop": 0.0}
    for batch in sample:
        for name, forward in (("batched", LatticeLstm.forward), ("loop", sentence_by_sentence)):
            with patch.object(LatticeLstm, "forward", forward):
                started = time.perf_counter()
                model(**batch).loss.backward()
                seconds[name] += time.perf_counter() - started
    characters = sum(batch["labels"].numel() for batch in sample)
    speeds = {name: round(characters / own) for name, own in seconds.items()}
    results.print_table(["lattice, forward and backward", "characters a second"], speeds.items())

    started = time.perf_counter()
    tables = train_vectors(material.unlabelled, tokenizer.strokes, 100, 50, recipe.cw2vec_epochs, seed=0)
    cw2vec = {"characters": sum(map(len, material.unlabelled)), "seconds": time.perf_counter() - started}
    print(f"\ncw2vec: {cw2vec}")
    for probe in PROBES:
        units, values = tables[len(probe) > 1]
        likeness = values @ values[units.index(probe)] / np.linalg.norm(values, axis=1)
        print(probe, *(units[index] for index in np.argsort(-likeness)[1:6]))
    results.save("training_speed", {"lattice": speeds, "cw2vec": cw2vec})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--unlabelled", required=True)
    main(**vars(parser.parse_args()))
