"""Runs the jobs that a report lacks, most important first, until a deadline.

Each step gets its share of time in order. Steps that did not finish then get further shares, so a
slow step delays the later ones but cannot starve them.
"""

from __future__ import annotations

import contextlib
import datetime
import json
import os
import signal
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks import ROOT
from benchmarks.gpu.jobs import Job, Settings, Step
from benchmarks.gpu.report import Report, source_digest

_POLL_SECONDS = 0.05
_LOG_CHARACTERS = 3000


def run(steps: Sequence[Step], settings: Settings, report: Report, deadline: float) -> None:
    """`deadline` is a time of `time.monotonic`. A job that it cuts short stays pending."""
    code, queues = source_digest(), {}
    for step in steps:
        entry, jobs = report.steps.setdefault(step.name, {"seconds": 0}), step.jobs(settings)
        known = entry.setdefault("jobs", {})
        queues[step.name] = deque(job for job in jobs if not _is_done(known.get(job.name), code))
        for job in jobs:
            known.setdefault(job.name, {"status": "pending"})
    report.save()
    while (left := [step for step in steps if queues[step.name]]) and time.monotonic() < deadline:
        step = min(left, key=lambda step: report.steps[step.name]["seconds"] // step.seconds)
        _run_share(step, queues[step.name], report, code, deadline)


def _is_done(outcome: dict[str, Any] | None, code: str) -> bool:
    """A job that failed runs again once the code has changed, and one that was skipped always."""
    if outcome is None:
        return False
    return bool(
        outcome["status"] == "passed"
        or (outcome["status"], outcome.get("code")) == ("failed", code)
    )


def _run_share(step: Step, queue: deque[Job], report: Report, code: str, deadline: float) -> None:
    entry, width = report.steps[step.name], min(step.processes, os.cpu_count() or 1)
    started, spent = time.monotonic(), entry["seconds"]
    share_end = started + step.seconds - spent % step.seconds
    running = [_Process(queue.popleft())]
    try:
        while (now := time.monotonic()) < deadline and (running or (queue and now < share_end)):
            while queue and len(running) < width and now < share_end:
                running.append(_Process(queue.popleft()))
            time.sleep(_POLL_SECONDS)
            for process in list(running):
                if outcome := process.poll(step.job_seconds):
                    running.remove(process)
                    process.close()
                    entry["jobs"][process.job.name] = {**outcome, "code": code}
                    entry["seconds"] = spent + time.monotonic() - started
                    report.save()
                    if outcome["status"] == "failed":
                        print(f"{step.name}: {process.job.name} failed", flush=True)
    finally:
        for process in running:
            process.close()
        entry["seconds"] = spent + time.monotonic() - started
        report.save()
    print(
        f"{step.name}: {entry['seconds']:.0f} s so far, {len(queue) + len(running)} jobs left",
        flush=True,
    )


class _Process:
    """A running job. It leads a process group, so that its children end with it."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._started = time.monotonic()
        self._folder = tempfile.TemporaryDirectory(prefix="rs2cu-job-", ignore_cleanup_errors=True)
        self._log, self._outcome = (Path(self._folder.name, name) for name in ("log", "outcome"))
        with self._log.open("wb") as log:
            self._child = subprocess.Popen(
                [*job.command(), self._outcome],
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def poll(self, limit: float) -> dict[str, Any] | None:
        """Return the job's outcome once it has ended or has run for `limit` seconds."""
        status, seconds = self._child.poll(), time.monotonic() - self._started
        if status is None and seconds < limit:
            return None
        if status == 0 and self._outcome.exists():
            outcome = json.loads(self._outcome.read_text(encoding="utf-8"))
        else:
            ending = f"no result in {limit:g} s" if status is None else f"exit status {status}"
            log = self._log.read_text(encoding="utf-8", errors="replace")[-_LOG_CHARACTERS:]
            outcome = {"status": "failed", "reason": f"{log.rstrip()}\n{ending}".lstrip()}
        return {**outcome, "seconds": round(seconds, 1), "date": str(datetime.date.today())}

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._folder.cleanup()
