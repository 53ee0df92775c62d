"""Pickles of every stored format open and launch. fixtures/pickles/write.py wrote the samples."""

import copyreg
import pickle
import pickletools

import numpy as np
import pytest

import rs2cu
from rs2cu.pickling import restore_module
from rs2cu.typemap import CudaType, TypeMapper
from support.paths import ROOT

FORMATS = sorted((ROOT / "fixtures" / "pickles").glob("format*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def sample(request):
    return lambda name: pickle.loads((request.param / f"{name}.pickle").read_bytes())


def first_output(kernel):
    out = np.zeros(1, np.uint32)
    kernel(1, 1, (out,))
    return out[0]


def test_a_module_from_text(sample):
    module = sample("text")
    assert (module.kernels, module.device) == (["seven", "biased", "fill"], "cpu")
    assert first_output(module["seven"]) == 7


def test_statics_that_were_set(sample):
    module = sample("statics")
    assert first_output(module["biased"]) == 321
    assert module.get_static("GAINS").tolist() == [2, 21]


def test_a_crate_whose_files_are_gone(sample):
    assert first_output(sample("crate")["total"]) == 2 * ord("B")


def test_dependencies_that_have_lookalikes(sample):
    module = sample("lookalikes")
    dot = np.zeros(1, module.dtype("Dot"))
    assert (dot.itemsize, dot.dtype["size"], dot.dtype.fields["at"][1]) == (16, np.float16, 8)
    dot["at"] = (3, 4)
    module["grow"](1, 1, (dot,))
    assert dot["size"] == 5


@pytest.mark.parametrize("folder", FORMATS[1:], ids=lambda folder: folder.name)
def test_a_vendored_crate_and_the_output_of_its_build_script(folder):
    assert first_output(pickle.loads((folder / "vendored.pickle").read_bytes())["total"]) == 311


def test_a_specialized_kernel(sample):
    kernel, out = sample("generic"), np.zeros(3, np.int16)
    kernel.launch(out, -5, threads=1)
    assert (repr(kernel), out.tolist()) == ("<rs2cu.Kernel fill<T=i16, N=2>>", [0, 0, -5])


def test_a_stencil(sample):
    out = np.zeros(6, np.float32)
    sample("stencil").launch(np.arange(6, dtype=np.float32), out)
    assert out.tolist() == [-1.5, 0, 1, 2, 3, 4]


def test_a_tile_kernel(sample):
    x, out = np.arange(64, dtype=np.int32), np.zeros(64, np.int32)
    kernel = sample("tiles")
    kernel.launch(rs2cu.partition(out, 32), x)
    assert (repr(kernel), out.tolist()) == ("<rs2cu.Kernel double<N=32>>", (2 * x).tolist())


def test_every_option(sample):
    module = sample("options")
    assert first_output(module["sum"]) == 111
    assert module["sum"].signature.params[0].passing == "bare_slice"
    options = module._session.options
    assert not (options.bounds_checks or options.fmad or options.tensor_cores)
    assert (options.lineinfo, options.dialect) == (True, "plain")
    assert options.stencil == {"tile": (8, 4), "halo": 2}
    assert options.ring == {"block_size": 64, "bind": ("state",)}
    assert sample("sanitize")._session.options.sanitize


def test_a_type_mapper(sample):
    module, out = sample("mapper"), np.zeros(1, np.float32)
    module["last"](1, 1, ({"weights": [1, 2, 3], "next": 0}, [10, 20], out))
    assert out[0] == 23 and module.dtype("Node").itemsize == 32
    mapper, plain = module._session.options.type_mapper, TypeMapper()
    assert mapper.registered("Cursor") == CudaType.pointer(plain.map_type("f32"), const=True)
    assert mapper.registered("Callback") == plain.map_type("fn(f32) -> u8")
    assert mapper.registered("Maybe").dtype == plain.map_type("Option<u16>").dtype


def test_a_new_pickle_names_only_the_functions_that_open_it(sample):
    def names(data):
        operations = [(op.name, value) for op, value, _ in pickletools.genops(data)]
        assert "STACK_GLOBAL" not in dict(operations)
        return {value for name, value in operations if name == "GLOBAL"}

    stencil = sample("stencil")
    opened_by = {"rs2cu.pickling restore_instance", "rs2cu.pickling restore_module"}
    assert names(pickle.dumps(stencil, 3)) == opened_by
    _, (data, _) = copyreg.dispatch_table[rs2cu.Module](sample("options"))
    assert names(data) == set()


def test_a_pickle_from_a_later_format_says_so():
    with pytest.raises(rs2cu.SetupError, match="newer version of rs2cu"):
        restore_module(b"", 1000)
