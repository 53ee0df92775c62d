"""A child that is forked while another thread translates, builds or launches can use rs2cu."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")

SCRIPT = '''
import faulthandler, importlib, os, signal, sys, threading, time
import numpy as np, rs2cu

SOURCE = """use core::sync::atomic::{AtomicU32, Ordering::SeqCst};
static RUNS: AtomicU32 = AtomicU32::new(0);
#[kernel] pub fn wait(state: &[AtomicU32]) {
    RUNS.fetch_add(1, SeqCst);
    state[0].store(1, SeqCst);
    while state[1].load(SeqCst) == 0 {}
}"""
faulthandler.dump_traceback_later(120, exit=True)
module, state = rs2cu.load_source(SOURCE, device="cpu"), np.zeros(2, np.uint32)
reached = threading.Event()

if sys.argv[1] == "running":
    has_reached = lambda: state[0]
else:
    owner, name = sys.argv[1].split(":")
    owner = importlib.import_module(owner)
    original, has_reached = getattr(owner, name), reached.is_set

    def slowly(*args, **keywords):
        if not reached.is_set():
            reached.set()
            time.sleep(0.2)
        return original(*args, **keywords)

    setattr(owner, name, slowly)

thread = threading.Thread(target=lambda: module["wait"](1, 1, (state,)))
thread.start()
while not has_reached():
    time.sleep(0.001)
if (child := os.fork()) == 0:
    signal.alarm(60)
    mine = np.array([0, 1], np.uint32)
    module["wait"](1, 1, (mine,))
    other = rs2cu.transpile_source("#[kernel] fn k(y: &mut u8) { *y = 77; }")
    os._exit(0 if mine[0] == 1 and module.get_static("RUNS") >= 1 and "77" in other.cuda else 1)
status = os.waitpid(child, 0)[1]
state[1] = 1
thread.join()
print(status, module.get_static("RUNS"))
'''


@pytest.mark.parametrize(
    "moment",
    ["rs2cu.transpiler.program:optimize", "rs2cu.runtime.cpu.launcher:host_source", "running"],
    ids=["translating", "building", "running"],
)
def test_the_child_and_the_parent_both_go_on(moment):
    environment = os.environ | {"RS2CU_TRANSLATION_CACHE": "0"}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", SCRIPT, moment]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.stdout == "0 1\n", done.stderr
