"""Training one member: any pre-training, a fit that is judged on the development notes, and a refit on all notes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hf_cner.backends.loading import load_model
from hf_cner.data.notes import Note
from hf_cner.model.variants import CnerTagger
from hf_cner.training.hardware import make_accelerator
from hf_cner.training.loop import fit
from hf_cner.training.predicting import score_model
from hf_cner.training.pretraining import SyntheticNotes
from hf_cner.training.recipe import Schedule
from hf_cner.training.selection import MIN_ENTITIES
from hf_cner.training.workspace import save_model

Progress = Callable[[str, int, int], None]

_REFIT_LEARNING_RATE = 0.5  # as a share of the first fit's


@dataclass(frozen=True)
class MemberJob:
    """`folder` holds the model `initial`, and gains one for each stage: `pretrained`, `fitted` and `refitted`."""

    name: str
    folder: Path
    schedule: Schedule
    seed: int
    notes: list[Note]
    development: list[Note]
    refit_notes: list[Note]
    synthetic: SyntheticNotes | None
    rehearsal: list[Note]

    @property
    def result(self) -> Path:
        return self.folder / ("refitted" if self.refit_notes else "fitted")

    def run(self, progress: Progress) -> None:
        source = "pretrained" if self.synthetic else "initial"
        if self.synthetic and not (self.folder / source).exists():
            rate = self.schedule.pretraining_learning_rate
            schedule = replace(self.schedule, epochs=1, min_steps=0, learning_rate=rate, replacement=0)
            report = partial(progress, f"{self.name} pre-training")
            self._stage("initial", source, self.synthetic.draw(self.seed), schedule, [], report)
        self._stage(source, "fitted", self.notes, self.schedule, self.development, partial(progress, self.name))
        if self.refit_notes:
            share = self.schedule.refit_share
            schedule = replace(
                self.schedule,
                epochs=self.schedule.epochs * share,
                min_steps=round(self.schedule.min_steps * share),
                max_steps=round(self.schedule.max_steps * share),
                learning_rate=self.schedule.learning_rate * _REFIT_LEARNING_RATE,
                encoder_learning_rate=self.schedule.encoder_learning_rate * _REFIT_LEARNING_RATE,
            )
            self._stage("fitted", "refitted", self.refit_notes, schedule, [], partial(progress, f"{self.name} refit"))

    def _stage(
        self,
        source: str,
        target: str,
        notes: list[Note],
        schedule: Schedule,
        development: list[Note],
        progress: Callable[[int, int], None],
    ) -> None:
        if (self.folder / target).exists():
            return
        model, tokenizer = load_model(self.folder / source)
        assert isinstance(model, CnerTagger)

        def judge() -> float:
            return score_model(model, tokenizer, development)["strict"]["f1"]

        can_judge = schedule.keep_best and sum(len(note.entities) for note in development) >= MIN_ENTITIES
        state_file = self.folder / f"{target}.state"
        fit(
            model,
            tokenizer,
            notes,
            self.rehearsal,
            schedule,
            self.seed,
            state_file,
            judge if can_judge else None,
            progress,
        )
        accelerator = make_accelerator()
        if accelerator.is_main_process:
            save_model(model, tokenizer, self.folder / target)
            state_file.unlink()
        accelerator.wait_for_everyone()
