"""The process behind `run_on_workers`: it imports everything once, then forks workers.

It starts fresh because Polars and DuckDB cannot be forked once they have run anything. Unlike
multiprocessing's fork server, it needs no guard in a user's script, and it is waited for, so
`time` counts what its workers use.
"""

import gc
import json
import multiprocessing
import os
import pkgutil
import signal
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, wait
from typing import cast

from dagster_taste import analyses
from dagster_taste.errors import TasteError
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.launch import panel_qa_job, run_study
from dagster_taste.progress import relayed


def _work(lab: Lab, in_bulk: set[str], pipe: Connection) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), relayed(lambda _, text: pipe.send(("log", text))):
        while (study := pipe.recv()) is not None:
            try:
                run_study(lab, study, study in in_bulk)
                pipe.send(("done", ""))
            except (TasteError, OSError) as error:
                pipe.send(("error", str(error)))


def _dispatch(
    work: Callable[[Connection], None],
    waiting: deque[str],
    jobs: int,
    report: Callable[[str, str, str], None],
) -> None:
    context = multiprocessing.get_context("fork")
    busy: dict[Connection, str] = {}

    def send_next(pipe: Connection) -> None:
        study = waiting.popleft() if waiting else None
        if study is not None:
            busy[pipe] = study
            report("started", study, "")
        # A worker that has just died is noticed when its pipe is read.
        with suppress(OSError):
            pipe.send(study)

    signal.signal(signal.SIGTERM, lambda *_: waiting.clear())
    while waiting or busy:
        while waiting and len(busy) < jobs:
            ours, theirs = context.Pipe()
            context.Process(target=work, args=(theirs,)).start()
            theirs.close()
            send_next(ours)
        for pipe in cast(list[Connection], wait(list(busy))):
            try:
                kind, text = pipe.recv()
            except (EOFError, OSError):
                report("lost", busy.pop(pipe), "")
                continue
            report(kind, busy[pipe], text)
            if kind == "error":
                # The lab itself is at fault, as when its disk is full.
                waiting.clear()
            if kind != "log":
                del busy[pipe]
                send_next(pipe)
    for worker in context.active_children():
        worker.join()


def import_everything() -> None:
    """What is imported on use would otherwise be imported once in every worker."""
    import_module("dagster_taste.validation.engine")
    for module in pkgutil.walk_packages(analyses.__path__, f"{analyses.__name__}."):
        import_module(module.name)


def main() -> None:
    root, studies, jobs, in_bulk = json.load(sys.stdin)
    lab = Lab.at(root)
    # Whatever a library prints must not mix with the messages.
    messages = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    gc.disable()
    import_everything()
    panel_qa_job(lab)
    # Otherwise each worker's collector would walk, and so copy, all of it.
    gc.freeze()
    gc.enable()
    work = partial(_work, lab, set(in_bulk))
    _dispatch(
        work, deque(studies), jobs, lambda *m: print(json.dumps(m), file=messages, flush=True)
    )


if __name__ == "__main__":
    main()
