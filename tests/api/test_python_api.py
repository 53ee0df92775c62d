"""The public Python interface, from Rust text to results."""

import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rs2cu
from rs2cu.runtime import executor
from rs2cu.runtime.args.packing import Packer
from support.paths import ROOT

SOURCE = """\
use core::arch::nvptx::*;
use core::sync::atomic::{AtomicU32, Ordering};

fn index() -> usize { unsafe { (_block_idx_x() * _block_dim_x() + _thread_idx_x()) as usize } }

#[kernel]
fn scale(y: &mut [f32], a: f32) { if let Some(e) = y.get_mut(index()) { *e *= a; } }

#[kernel]
fn unguarded(y: &mut [f32]) { y[index()] = 1.0; }

#[kernel]
fn fill<T: Copy, const N: usize>(out: &mut [T], value: T) { out[..N].fill(value); }

#[derive(Clone, Copy)]
#[repr(C)]
struct Body { alive: bool, at: [f32; 3], mass: f64 }

#[kernel]
fn mixed(a: i8, body: Body, on: bool, wide: u128, taps: [u16; 3], one: &Body, rows: &mut [[f64; 2]],
         nothing: (), raw: *const u8, count: &AtomicU32) {
    rows[1] = [a as f64 + body.mass + one.at[2] as f64, (wide >> 100) as f64 + taps[2] as f64];
    count.fetch_add(on as u32 + unsafe { *raw } as u32, Ordering::Relaxed);
}

static CALLS: AtomicU32 = AtomicU32::new(5);

#[kernel]
fn count() { CALLS.fetch_add(1, Ordering::Relaxed); }

#[kernel]
fn report(out: &mut u32) { *out = CALLS.load(Ordering::Relaxed); }

#[kernel]
fn greet(x: f32) { println!("{x:>6.2}|{:?}|{}", [1u8, 2], "é"); }
"""
BROKEN = SOURCE + "\n#[kernel]\nfn broken(y: &mut [f32]) { y[0] = missing; }\n"


@pytest.fixture(scope="module")
def module(device):
    return rs2cu.load_source(BROKEN, device=device)


def test_both_forms_of_launch(module, device):
    y = np.ones((3, 100), np.float32)
    module["scale"]((2,), (256,), (y, 2.0))
    module["scale"].launch(y, 3, threads=y.size)
    module["scale"].launch(y, 5, grid=10, block=32)
    module["scale"].launch(y, 7, threads=0)
    module.synchronize()
    assert (y == 30).all() and module.device == device


@pytest.mark.parametrize("shape", [{}, {"grid": 1}, {"block": 1}, {"threads": 1, "grid": 1}])
def test_a_launch_needs_one_geometry(module, shape):
    with pytest.raises(rs2cu.LaunchError, match="threads="):
        module["scale"].launch(np.ones(1, np.float32), 1, **shape)


def test_a_panic_has_its_place_and_leaves_the_module_usable(module):
    y = np.zeros(255, np.float32)
    with pytest.raises(rs2cu.KernelPanic) as caught:
        module["unguarded"].launch(y, threads=y.size)
    panic = pickle.loads(pickle.dumps(caught.value))
    assert panic.message == "index out of bounds: the len is 255 but the index is 255"
    assert (panic.path, panic.line, panic.thread) == ("<source>", 10, (255, 0, 0))
    module["scale"].launch(y, 2, threads=y.size)
    assert (y == 2).all()


def test_an_error_belongs_to_one_kernel(module):
    with pytest.raises(rs2cu.CompileError, match="missing") as caught:
        module["broken"].launch(np.ones(1, np.float32), threads=1)
    assert caught.value.line == BROKEN.count("\n")
    assert "scale" in module["scale"].cuda and "unguarded" not in module["scale"].cuda


def test_kernels_by_name(module):
    assert list(module)[:3] == ["scale", "unguarded", "fill"]
    assert "scale" in module and "nope" not in module and module["scale"] is module["scale"]
    for kind in (KeyError, rs2cu.CompileError):
        with pytest.raises(kind, match=r"no kernel named `nope`.*`scale`"):
            module["nope"]


def test_specializing(module):
    fill, out = module["fill"], np.zeros(4, np.int16)
    fill.specialize(T="i16").specialize(N=3)(1, 1, (out, -2))
    assert out.tolist() == [-2, -2, -2, 0]
    assert fill.specialize(T="i16", N=3) is fill.specialize(N="3", T="i16")
    with pytest.raises(rs2cu.CompileError, match=r"needs `N`.*specialize"):
        fill.specialize(T="i16")(1, 1, (out, -2))
    with pytest.raises(rs2cu.CompileError, match="`M` is not a generic parameter"):
        fill.specialize(M=3)


def mixed_arguments(module):
    bodies = np.zeros(2, module.dtype("Body"))
    bodies["mass"], bodies["at"] = 0.5, (1, 2, 30)
    rows, count, raw = np.zeros((2, 2)), np.zeros(1, np.uint32), np.full(1, 6, np.uint8)
    return -3, bodies[0], True, 5 << 100, [1, 2, 70], bodies[1:], rows, raw, count


def test_one_argument_for_each_rust_parameter(module):
    arguments = *_, rows, _, count = mixed_arguments(module)
    module["mixed"](1, 1, arguments)
    assert (rows.tolist(), count[0]) == ([[0, 0], [27.5, 75]], 7)


def test_statics_are_shared_by_a_module_and_by_no_other(module, device):
    out = np.zeros(1, np.uint32)
    module["count"](2, 3, ())
    module["report"](1, 1, (out,))
    assert out[0] == 11
    rs2cu.load_source(SOURCE, device=device)["report"](1, 1, (out,))
    assert out[0] == 5


def test_println(module, capsys):
    module["greet"](1, 1, (1.5,))
    module.synchronize()
    assert capsys.readouterr().out == "  1.50|[1, 2]|é\n"


def test_threads_may_share_a_module(device):
    shared, rows = rs2cu.load_source(SOURCE, device=device), np.ones((6, 8), np.float32)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: shared["scale"].launch(rows[n], n, threads=8), range(6)))
    assert rows[:, 7].tolist() == list(range(6))


def ptx_parameter_sizes(ptx):
    entry = re.search(r"\.entry \w+\((.*?)\)", ptx, re.DOTALL)[1]
    found = re.findall(r"\.[usfb](\d+) [^,\[]*(?:\[(\d+)\])?", entry)
    return [int(bits) // 8 * int(count or 1) for bits, count in found]


@pytest.mark.parametrize("slices", ["with_length", "pointer"])
def test_packed_arguments_match_the_ptx(slices):
    module = rs2cu.load_source(SOURCE, slices=slices)
    arguments = mixed_arguments(module)
    compiled = module["mixed"].compile(arch="sm_75", args=arguments)
    values = Packer(module["mixed"].signature).pack(arguments).values
    sizes = [8 if type(value) is int else value.nbytes for value in values]
    assert sizes == ptx_parameter_sizes(compiled.ptx)
    assert sizes[:5] == [1, 24, 4, 16, 6] and len(sizes) == 9 + (slices == "with_length")


def test_the_packer_matches_the_ptx_of_every_example():
    paths = sorted(ROOT.glob("fixtures/kernels/*.rs"))
    simt = [path for path in paths if "cutile" not in path.read_text()]
    kernels = [module[name] for module in map(rs2cu.load, simt) for name in module]
    assert len(kernels) >= 6
    for kernel in kernels:
        assert Packer(kernel.signature).sizes == ptx_parameter_sizes(kernel.compile().ptx), kernel


def test_compiling_needs_no_gpu():
    scale = rs2cu.load_source(SOURCE, device="cuda:7")["scale"]
    compiled = scale.compile(arch="sm_90")
    assert compiled.cubin.startswith(b"\x7fELF") and ".target sm_90" in compiled.ptx
    assert compiled.registers > 0 and compiled.spill_bytes == 0
    with pytest.raises(rs2cu.LaunchError, match="`y`"):
        scale.compile(arch="sm_90", args=(np.zeros(1), 1.0))


def test_transpile_selects_kernels(tmp_path):
    path = tmp_path / "kernels.rs"
    path.write_text(SOURCE, encoding="utf-8")
    assert len(rs2cu.transpile(path).kernels) == 7
    chosen = rs2cu.transpile(str(path), kernel="fill", generics={"T": "u8", "N": 2})
    assert [kernel.generics for kernel in chosen.kernels] == [{"T": "u8", "N": "2"}]
    assert "unsigned char* __restrict__ out" in chosen.cuda
    with pytest.raises(rs2cu.CompileError, match="no kernels"):
        rs2cu.transpile_source("fn main() {}")
    with pytest.raises(rs2cu.CompileError, match="transpile_source"):
        rs2cu.transpile(SOURCE)
    with pytest.raises(rs2cu.CompileError, match=r"absent\.rs"):
        rs2cu.load(tmp_path / "absent.rs")


def test_options_reach_the_compiler(tmp_path):
    extra = tmp_path / "extra.rs"
    extra.write_text("pub const STEP: u32 = 4321;")
    source = """#[cfg(all(fast, width = "4", feature = "b"))]
    #[kernel] fn k(y: &mut [u32], i: usize) { y[i] = STEP; }"""
    options = {"cfg": {"fast": True, "width": 4}, "features": "a,b", "extra_sources": extra}
    checked = rs2cu.transpile_source(source, **options)
    assert "4321" in checked.cuda and checked.sites and not checked.options
    bare = rs2cu.transpile_source(source, bounds_checks=False, fmad=False, **options)
    assert not bare.sites and "--fmad=false" in bare.options


@pytest.mark.parametrize("option", [{"device": "gpu"}, {"slices": "fat"}, {"fmad": "no"}])
def test_meaningless_options(option):
    with pytest.raises(ValueError, match=next(iter(option))) as caught:
        rs2cu.load_source(SOURCE, **option)
    assert isinstance(caught.value, rs2cu.Error)
    with pytest.raises(TypeError, match="bound_checks"):
        rs2cu.load_source(SOURCE, bound_checks=False)


def test_auto_warns_once_when_it_falls_back(monkeypatch, request):
    monkeypatch.setattr(executor, "why_no_gpu", lambda: "the cable is out")
    executor._best_device.cache_clear()
    request.addfinalizer(executor._best_device.cache_clear)
    with pytest.warns(RuntimeWarning, match="the cable is out") as caught:
        assert [rs2cu.load_source(SOURCE).device for _ in range(2)] == ["cpu", "cpu"]
    assert [warning.filename for warning in caught] == [__file__]


def test_a_crash_of_the_compiler_is_an_internal_error(monkeypatch):
    monkeypatch.setenv("RS2CU_TRANSLATION_CACHE", "0")
    monkeypatch.setattr("rs2cu.transpiler.program.generate", lambda *_: 1 / 0)
    with pytest.raises(rs2cu.InternalError, match="ZeroDivisionError"):
        rs2cu.transpile_source(SOURCE, kernel="scale")


def test_transpiling_imports_nothing_heavy():
    script = (
        "import sys, rs2cu; rs2cu.load('fixtures/kernels/saxpy.rs')['saxpy'].compile()\n"
        "print({'numpy', 'cupy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"set()"
