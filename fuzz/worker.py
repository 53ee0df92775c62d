"""Runs rs2cu in a process of its own, since a wrong kernel may crash, hang or trip UBSan."""

from __future__ import annotations

import gc
import multiprocessing
import os
import re
import tempfile
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Literal

from fuzz.oracle import Call, Outcome, difference, run_kernel

# Without optimisation the build is quickest, and no check is dropped.
SANITIZER = "-O0 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"
BUILD_LIMIT_S = 600
RUN_LIMIT_S = 30

Kind = Literal["translation", "mismatch", "undefined", "crash", "hang", "build"]


@dataclass(frozen=True, slots=True)
class Settings:
    """`arch` of None skips NVRTC. `prepare` is called in the new process, before any work.

    `cxx` is the C++ compiler. With `optimized` it gets the flags of a user's build, and no UBSan.
    """

    device: str = "cpu"
    arch: str | None = "sm_90"
    prepare: Callable[[], None] | None = None
    cxx: str | None = None
    optimized: bool = False


@dataclass(frozen=True, slots=True)
class Run:
    program: int
    call: Call
    expected: Outcome
    overflow_checks: bool = False


@dataclass(frozen=True, slots=True)
class Fault:
    """`run` or `line` says where, if that is known."""

    kind: Kind
    detail: str
    run: Run | None = None
    line: int = 0

    @property
    def signature(self) -> str:
        """The same for faults that seem to have one cause."""
        if self.kind == "mismatch":
            return self.kind
        return f"{self.kind}: " + re.sub(r"`.*?`|\S*[\d/]\S*", "_", self.detail.partition("\n")[0])


class Worker:
    """The process is kept between batches, and replaced when it dies."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._folder = tempfile.TemporaryDirectory(prefix="rs2cu-fuzz-")
        self._stderr = Path(self._folder.name, "stderr")
        self._child: tuple[BaseProcess, Connection] | None = None

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._folder.cleanup()

    def check(self, source: str, runs: list[Run], *, nvrtc: bool = True) -> list[Fault]:
        """Any fault but a mismatch ends the check, and comes last."""
        pipe = self._connect()
        pipe.send((source, runs, nvrtc))
        faults: list[Fault] = []
        running: Run | None = None
        while True:
            if not pipe.poll(RUN_LIMIT_S if running else BUILD_LIMIT_S):
                self._stop()
                return [*faults, Fault("hang", "no result in time", running)]
            try:
                message = pipe.recv()
            except (EOFError, ConnectionError):
                return [*faults, self._autopsy(running)]
            if message == "done":
                return faults
            if isinstance(message, Fault):
                faults.append(message)
            else:
                running = None if message is None else runs[message]

    def _connect(self) -> Connection:
        if self._child is None:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self.settings, self._stderr))
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child[1]

    def _stop(self) -> int | None:
        if self._child is None:
            return None
        (process, pipe), self._child = self._child, None
        pipe.close()
        process.join(1)
        process.kill()
        process.join()
        return process.exitcode

    def _autopsy(self, running: Run | None) -> Fault:
        status = self._stop()
        stderr = self._stderr.read_text(errors="replace") if self._stderr.exists() else ""
        if report := re.search(r"runtime error: (.*)", stderr):
            return Fault("undefined", f"{report[1]}\n{stderr[-2000:]}", running)
        return Fault("crash", f"the process ended with status {status}\n{stderr[-2000:]}", running)


def _serve(pipe: Connection, settings: Settings, stderr: Path) -> None:
    os.dup2(os.open(stderr, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    os.environ["RS2CU_CACHE_DIR"] = str(stderr.with_name("cache"))
    if settings.cxx:
        os.environ["CXX"] = settings.cxx
    if not settings.optimized:
        os.environ["RS2CU_CXXFLAGS"] = f"{SANITIZER} {os.environ.get('RS2CU_CXXFLAGS', '')}"
    # A translation makes many objects and little garbage; collecting often costs a third more.
    gc.set_threshold(200_000)
    if settings.prepare:
        settings.prepare()
    while True:
        try:
            source, runs, nvrtc = pipe.recv()
        except EOFError:
            return
        for message in _check(source, runs, settings.device, settings.arch if nvrtc else None):
            pipe.send(message)
        pipe.send("done")


def _check(
    source: str, runs: list[Run], device: str, arch: str | None
) -> Iterator[Fault | int | None]:
    """Yields faults, the position of each run before it starts, and None after the last."""
    import rs2cu

    stage: Kind = "translation"
    try:
        checks = runs[0].overflow_checks
        module = rs2cu.load_source(source, device=device, fmad=False, overflow_checks=checks)
        assert module["run"].cuda
        stage = "build"
        # No program has this number: the launch only builds, outside the time limit of a run.
        run_kernel(module, Call([2**32, *runs[0].call.input[1:]]))
        for position, run in enumerate(runs):
            yield position
            if detail := difference(run.expected, run_kernel(module, run.call)):
                yield Fault("mismatch", detail, run)
        yield None
        if arch and device == "cpu":
            module["run"].compile(arch=arch)
    except rs2cu.CompileError as error:
        line = error.line if stage == "translation" else 0
        yield Fault(stage, f"{error.message}\n{error}", line=line)
    except Exception as error:
        yield Fault("crash", f"{error!r}\n{traceback.format_exc()}")
        # An error from the GPU may have ruined the context.
        if device != "cpu":
            raise
