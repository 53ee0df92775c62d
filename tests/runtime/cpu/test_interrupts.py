"""Ctrl-C ends a CPU kernel that would never end, and the process goes on."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

import rs2cu
from rs2cu.transpiler.resolve.modules import ModuleTree

SOURCE = """
use cuda_device::{kernel, thread, warp};

#[kernel]
pub unsafe fn endless(out: *mut u32, how: u32) {
    if thread::index_1d().get() == 0 { out.write_volatile(1); }
    match how {
        0 => loop {},
        1 => loop { thread::sync_threads() },
        2 => loop { print!("") ; out.add(1).read_volatile(); },
        3 if thread::threadIdx_x() == 0 => warp::sync_mask(3),
        _ => thread::sync_threads(),
    }
}
"""

SCRIPT = """
import os, signal, sys, threading, time
import numpy as np, rs2cu

def interrupt():
    while sys._current_frames()[main].f_code.co_name != "_run_grid":
        time.sleep(0.01)
    time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
main = threading.get_ident()
for sanitize in (False, True):
    kernel = rs2cu.load_source(sys.argv[1], device="cpu", sanitize=sanitize)["endless"]
    for how, blocks in [(0, 1000), (1, 2), (2, 2), (4, 2**31 - 1)]:
        out = np.zeros(2, np.uint32)
        threading.Thread(target=interrupt).start()
        try:
            kernel(blocks, 64, (out, how))
        except KeyboardInterrupt:
            out[0] = 0
            kernel(4, 64, (out, 4))
            print(out[0], end=" ")
"""


def test_ctrl_c_ends_every_kind_of_endless_kernel():
    command = [sys.executable, "-W", "ignore", "-c", SCRIPT, SOURCE]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, ["1"] * 8, "")


def test_a_deadlock_is_an_error_without_the_sanitizer():
    with pytest.raises(rs2cu.KernelPanic, match="deadlock"):
        rs2cu.load_source(SOURCE, device="cpu")["endless"](1, 64, (np.zeros(2, np.uint32), 3))


@pytest.mark.parametrize("survived", [0, 3, 10])
def test_ctrl_c_during_a_translation_leaves_the_module_whole(survived, monkeypatch):
    monkeypatch.setenv("RS2CU_TRANSLATION_CACHE", "0")
    expected = rs2cu.load_source(SOURCE)["endless"].cuda
    module, declare, calls = rs2cu.load_source(SOURCE), ModuleTree.declare, itertools.count()

    def interrupted(*args):
        if next(calls) == survived:
            raise KeyboardInterrupt
        return declare(*args)

    monkeypatch.setattr(ModuleTree, "declare", interrupted)
    with pytest.raises(KeyboardInterrupt):
        _ = module["endless"].cuda
    assert module["endless"].cuda == expected
