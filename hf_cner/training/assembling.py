"""From trained members to the model that is saved, judged on notes that they have not learnt."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hf_cner.backends.loading import load_model
from hf_cner.data.notes import Note
from hf_cner.evaluation.scores import comparable, score
from hf_cner.model.base import CnerModel
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.training.adaptation import grow
from hf_cner.training.batching import layers_of
from hf_cner.training.predicting import predict, score_model
from hf_cner.training.selection import choose_voters

logger = logging.getLogger(__name__)

Loaded = tuple[CnerModel, CnerTokenizer]

_MIN_GAIN = 0.2  # points of F, for which a fine-tuned model may become larger and slower
_MIN_MEAN_SCORE = 0.4  # below a half, or a span that only one of two members finds would always be lost


@dataclass(frozen=True)
class Team:
    members: list[int]
    voters: dict[str, list[int]]
    averaging: bool
    min_score: float = 0.0

    def assemble(self, trained: Sequence[Loaded]) -> Loaded:
        first, tokenizer = trained[0]
        if len(self.members) == 1:
            return first, tokenizer
        labels, members = first.config.entity_types, []
        for model, _ in (trained[number] for number in self.members):
            own = {label: [label] for label in model.config.entity_types}
            # A newcomer to a fine-tuned model has only the user's types, and has no vote on the rest.
            members.append(model if list(own) == labels else grow(model, tokenizer, labels, layers_of(first), own))
        ensemble = CnerEnsembleForTokenClassification.from_members(members, self.voters, self.averaging)
        ensemble.config.min_score = self.min_score
        return ensemble, tokenizer


def choose_team(
    folders: Sequence[Path], development: list[Note], everyone: Team, newcomers: int
) -> tuple[Team, dict[str, Any]]:
    """The team, and its scores for the record. The last `newcomers` members are fresh ones beside inherited ones."""
    gold = [note.entities for note in development]
    if len(folders) == 1:
        everyone = replace(everyone, voters={})
    if not any(gold):
        logger.warning("the development notes hold no entity, so the model is not scored")
        return everyone, {"development": None}
    trained = list(map(load_model, folders))

    def scores(team: Team) -> dict[str, Any]:
        return score_model(*team.assemble(trained), development)

    if len(trained) == 1:
        return everyone, {"development": scores(everyone)}
    predictions = [comparable(gold, predict(model, tokenizer, development)) for model, tokenizer in trained]
    record: dict[str, Any] = {"members": [score(gold, predicted) for predicted in predictions]}
    own_labels = trained[-1][0].config.entity_types
    if newcomers:
        inherited, fresh = everyone.members[:-newcomers], everyone.members[-newcomers:]
        by_newcomers = everyone.voters | dict.fromkeys(own_labels, fresh)
        teams = [
            replace(everyone, members=inherited, voters={}),
            replace(everyone, averaging=True, min_score=_MIN_MEAN_SCORE),
            # On the user's types, one newcomer then gives just what training from scratch would.
            Team(everyone.members, by_newcomers, newcomers > 1, trained[-1][0].config.min_score),
        ]
        results = list(map(scores, teams))
        best = max(range(len(teams)), key=lambda number: results[number]["strict"]["f1"] + _MIN_GAIN * (number == 0))
        team = teams[best]
        if best:
            logger.info("your notes were enough to grow the model into an ensemble; `distill` makes it fast again")
        return team, {"members": record["members"][: len(team.members)], "development": results[best]}
    team = everyone
    if not team.averaging:
        record["plain_vote"] = scores(everyone)
        team = replace(team, voters=team.voters | choose_voters(gold, predictions, own_labels))
    return team, record | {"development": scores(team)}
