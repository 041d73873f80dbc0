"""Training members side by side, a process each, since small networks use a second thread poorly.

Plain subprocesses, unlike multiprocessing, do not import the caller's script again.
"""

import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import torch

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

    threads = str(torch.get_num_threads() // workers)
    environment = os.environ | {"OMP_NUM_THREADS": threads, "PYTHONPATH": os.pathsep.join(sys.path)}
    children: list[subprocess.Popen[bytes]] = []

    def supervise(job: MemberJob) -> None:
        command = [sys.executable, "-c", f"from {__name__} import serve; serve()"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True) as child:
            children.append(child)
            assert child.stdin and child.stdout
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            for message in map(json.loads, child.stdout):
                if isinstance(message, str):
                    raise CnerError(message)
                progress(*message)
        if not job.result.exists():
            raise CnerError(f"the process that trained {job.name} died; --resume goes on from its last state")

    pool = ThreadPoolExecutor(workers)
    try:
        for finished in as_completed([pool.submit(supervise, job) for job in jobs]):
            finished.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for child in children:
            child.kill()


def serve() -> None:
    """The child's side: a job comes in on standard input, and progress or an error goes out on standard output."""
    job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    def send(message: object) -> None:
        os.write(sys.stdout.fileno(), json.dumps(message).encode() + b"\n")

    try:
        job.run(lambda *update: send(update))
    except (CnerError, OSError) as error:
        send(str(error))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the pipe closes
    os._exit(1)
