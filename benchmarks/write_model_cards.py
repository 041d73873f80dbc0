"""Write model_cards/ from benchmarks/results: a card for each variant and for each recipe."""

from pathlib import Path

import results

from hf_cner.model.card import render_card

FOLDER = Path(__file__).parents[1] / "model_cards"
REMARKS = (
    "No weights come with this card, because the CCKS notes may not be passed on: `{command}` trains them from your "
    "own copy. The test labels were rebuilt from a public character-tagged copy."
)
COMMANDS = {
    "quick": "hf-cner train",
    "paper": "hf-cner train --recipe paper",
    "best": "hf-cner train --recipe best",
    "large": "hf-cner train --recipe large",
    "student": "hf-cner distill --teacher runs/best",
}


def write(name: str, config: dict, record: dict, test: dict, remarks: str) -> None:
    card = render_card(config, record, dataset="CCKS-2018", test_scores=test, remarks=remarks, name=f"runs/{name}")
    (FOLDER / f"{name}.md").write_text(card, encoding="utf-8")


def main() -> None:
    for recipe, command in COMMANDS.items():
        if measured := results.load(f"ccks2018_{recipe}"):
            write(recipe, measured["config"], measured["record"], measured["test"], REMARKS.format(command=command))

    paper = results.load("ccks2018_paper")
    shared = {key: value for key, value in paper["record"].items() if key not in ("members", "plain_vote", "voters")}
    for number, member in enumerate(shared["recipe"]["members"]):
        record = shared | {"recipe": shared["recipe"] | {"members": [member]}}
        record["development"] = paper["record"]["members"][number]
        remarks = REMARKS.format(command=COMMANDS["paper"])
        remarks += f" This model is `members[{number}]` of that ensemble, saved on its own."
        write(member["variant"], paper["config"]["members"][number], record, paper["test_members"][number], remarks)


if __name__ == "__main__":
    main()
