"""NVRTC runs in a child process, so a crash or an endless build is named and survived."""

import io
import os
import signal
import sys
import threading

import pytest

import rs2cu
from rs2cu.runtime.cuda import build, nvrtc
from rs2cu.runtime.reporting import progress

SOURCE = "\n#[kernel] fn put(out: &mut [i32]) { out[0] = 7; }"
TINY = "__global__ void k() {}"


@pytest.fixture
def compiler(monkeypatch, tmp_path):
    """An NVRTC of the test's own, with one idle child, behind an empty cache."""
    monkeypatch.setenv("RS2CU_CACHE_DIR", str(tmp_path))
    own = nvrtc.Nvrtc(nvrtc.load().path)
    monkeypatch.setattr(nvrtc, "load", lambda: own)
    own.compile(TINY, "sm_90")
    yield own
    own._client.close()


class Screen(io.StringIO):
    """Standard error, which calls `action` when something is first written to it."""

    def __init__(self, is_terminal, action):
        super().__init__()
        self.isatty, self._action = lambda: is_terminal, action

    def write(self, text):
        is_first = not self.tell()
        count = super().write(text)
        if is_first:
            self._action()
        return count


def hang_until_reported(compiler, monkeypatch, action, is_terminal=True):
    """Make the next build last until its progress is shown, and then call `action(child)`."""
    (child,) = compiler._client._idle
    child.send_signal(signal.SIGSTOP)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "TERMINAL_SECONDS", 0.05)
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.05)
    monkeypatch.setattr(sys, "stderr", Screen(is_terminal, lambda: action(child)))
    return child


def test_a_slow_build_is_shown_on_a_terminal_and_then_erased(compiler, monkeypatch):
    hang_until_reported(compiler, monkeypatch, lambda child: child.send_signal(signal.SIGCONT))
    assert rs2cu.load_source(SOURCE, device="cpu")["put"].compile().cubin
    *_, shown, blank, end = sys.stderr.getvalue().split("\r")
    assert "s] compiling `put` for sm_90 with NVRTC" in shown
    assert (blank, end) == (" " * len(shown), "")


def test_a_crash_names_the_kernel_and_the_next_build_works(compiler, monkeypatch):
    def crash(child):
        child.send_signal(signal.SIGKILL)

    hang_until_reported(compiler, monkeypatch, crash, is_terminal=False)
    kernel = rs2cu.load_source(SOURCE, device="cpu")["put"]
    with pytest.raises(rs2cu.InternalError, match=r"crashed \(Killed.*`put` for sm_90") as caught:
        kernel.compile()
    assert caught.value.line == 2
    assert sys.stderr.getvalue() == f"rs2cu: still compiling `put` for sm_90 with {compiler}\n"
    assert kernel.compile().cubin


def test_ctrl_c_ends_the_build(compiler, monkeypatch, interruptible):
    def interrupt(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    child = hang_until_reported(compiler, monkeypatch, interrupt)
    kernel = rs2cu.load_source(SOURCE, device="cpu")["put"]
    with pytest.raises(KeyboardInterrupt) as caught:
        kernel.compile()
    assert "`put`" in caught.value.__notes__[0]
    assert child.poll() is not None
    assert kernel.compile().cubin


def test_the_child_ends_with_its_parents_pipe(compiler):
    (child,) = compiler._client._idle
    child.stdin.close()
    assert child.wait(60) == 0
    assert compiler.compile(TINY, "sm_90").cubin


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_gets_a_child_of_its_own(compiler):
    (child,) = compiler._client._idle
    if not (pid := os.fork()):
        is_built = False
        try:
            is_built = compiler.compile(TINY, "sm_90").cubin and compiler._client._idle != [child]
        finally:
            os._exit(not is_built)
    assert os.waitpid(pid, 0)[1] == 0
    assert compiler.compile(TINY, "sm_90").cubin and compiler._client._idle == [child]


def test_a_program_that_embeds_python_builds_in_its_own_process(compiler, monkeypatch):
    compiler._client.close()
    monkeypatch.setattr(sys, "executable", "/usr/bin/some-application")
    assert compiler.compile(TINY, "sm_90").cubin and not compiler._client._children


@pytest.mark.parametrize("script", ["exit 1", "echo Welcome; exec cat"])
def test_an_interpreter_that_cannot_serve_is_tried_once(compiler, monkeypatch, tmp_path, script):
    interpreter, starts = tmp_path / "python3", tmp_path / "starts"
    interpreter.write_text(f"#!/bin/sh\necho started >> '{starts}'\n{script}\n")
    interpreter.chmod(0o755)
    compiler._client.close()
    monkeypatch.setattr(sys, "executable", str(interpreter))
    assert compiler.compile(TINY, "sm_90").cubin and compiler.compile(TINY, "sm_80").cubin
    assert starts.read_text() == "started\n" and not compiler._client._children


def test_a_frozen_program_is_not_started_again_whatever_its_name(compiler, monkeypatch):
    compiler._client.close()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert compiler.compile(TINY, "sm_90").cubin and not compiler._client._children


def test_a_kernel_that_needs_a_newer_gpu_says_which():
    translation = rs2cu.transpile_source(SOURCE)
    translation.cuda = "__global__ void k(unsigned* a) { *a = __reduce_add_sync(~0u, *a); }"
    with pytest.raises(rs2cu.CompileError, match="`put` needs a GPU of sm_80 or newer") as caught:
        build.compile_for_launch(translation, "sm_75")
    assert (caught.value.status, caught.value.line) == ("unsupported", 2)


def test_an_architecture_that_only_cuda_12_knows_names_the_extra(monkeypatch):
    monkeypatch.setattr(nvrtc.load(), "archs", (75, 80, 90))
    with pytest.raises(rs2cu.SetupError, match=r"sm_70.*`cuda12` extra"):
        nvrtc.compile_cuda(TINY, "sm_70")
