"""Training members side by side, a process each, since small networks use a second thread poorly."""

from collections.abc import Sequence

import torch

from hf_cner.inference.pool import WorkerDiedError, map_in_processes, report_progress
from hf_cner.model.errors import CnerError
from hf_cner.training.hardware import make_accelerator
from hf_cner.training.members import MemberJob, Progress


def run_jobs(jobs: Sequence[MemberJob], progress: Progress) -> None:
    accelerator = make_accelerator()
    jobs = [job for job in jobs if not job.result.exists()]
    workers = min(torch.get_num_threads(), len(jobs))
    if workers < 2 or accelerator.device.type != "cpu" or accelerator.num_processes > 1:
        for job in jobs:
            job.run(progress)
        return
    threads = torch.get_num_threads() // workers
    try:
        list(map_in_processes(_run_in_worker, jobs, workers, threads=threads, backlog=len(jobs), progress=progress))
    except WorkerDiedError:
        raise CnerError(
            "a training process died, perhaps for lack of memory; --resume goes on from its last state"
        ) from None


def _run_in_worker(job: MemberJob) -> None:
    job.run(report_progress)
