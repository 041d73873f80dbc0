import logging
import os
import signal
import subprocess
import sys
import time
from itertools import count, islice
from pathlib import Path

import pytest

from hf_cner.inference.pool import WorkerDiedError, map_in_processes, report_progress
from hf_cner.model.errors import CnerError

ROOT = Path(__file__).parents[1]


def test_results_come_in_order_with_progress_and_each_message_once(caplog):
    def square(number):
        logging.getLogger("hf_cner.test").warning("loaded %s", "it")
        report_progress("task", number)
        time.sleep(0.02 * (number % 2))
        return number**2, os.environ["OMP_NUM_THREADS"]

    updates, endless = [], count()
    results = map_in_processes(square, endless, 2, threads=3, progress=lambda *update: updates.append(update))
    assert list(islice(results, 9)) == [(number**2, "3") for number in range(9)]
    results.close()
    assert {("task", number) for number in range(9)} <= set(updates) and next(endless) < 20
    assert caplog.messages == ["loaded it"]


@pytest.mark.parametrize(("way", "error", "message"), [("raise", CnerError, "^bad$"), ("die", WorkerDiedError, "died")])
def test_a_failure_does_not_wait_for_earlier_items(way, error, message):
    def work(way):
        if way == "raise":
            raise CnerError("bad")
        return os._exit(9) if way == "die" else time.sleep(600)

    with pytest.raises(error, match=message):
        list(map_in_processes(work, ["hang", way], 2))


@pytest.mark.skipif(os.name != "posix", reason="uses signals")
def test_an_unguarded_script_runs_once_and_its_workers_die_with_it(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import time\n"
        "from hf_cner.inference.pool import map_in_processes, report_progress\n"
        "print('started')\n"
        "work = lambda _: report_progress('working') or time.sleep(600)\n"
        "list(map_in_processes(work, [1, 2], 2, progress=print))\n"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-u", script], env=environment, **pipes) as parent:
        assert [parent.stdout.readline() for _ in range(3)] == ["started\n", "working\n", "working\n"]
        parent.send_signal(signal.SIGKILL)
        assert parent.communicate(timeout=60)[0] == ""  # the pipe ends only when no worker holds it
