"""The wheel holds the whole tree and nothing else, and the layers import only downwards."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

import rs2cu
from support.paths import ROOT

PARTS = ("runtime", "transpiler", "typemap")
ORDER = (
    *("errors", "stack", "typemap", "base", "syntax", "expand", "cargo", "resolve", "ir"),
    *("check", "lower", "passes", "tiles", "emit", "dialects", "program"),
)
AFTER_LOWERING = ("ir", "passes", "tiles", "emit")
FRONT_END = ("syntax", "expand", "resolve", "check", "lower")


def sources():
    """Each file of the package, under the name that it is installed as."""
    for top in ("rs2cu", *PARTS):
        for folder, folders, files in os.walk(ROOT / top):
            folders[:] = [name for name in folders if name != "__pycache__"]
            for path in (Path(folder, name) for name in files):
                yield Path("rs2cu" * (top in PARTS), path.relative_to(ROOT)).as_posix(), path


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy that has no symbolic links, as a checkout on Windows has none."""
    copy = tmp_path_factory.mktemp("checkout")
    for path in (*(path for _, path in sources()), ROOT / "pyproject.toml", ROOT / "README.md"):
        (copy / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy / path.relative_to(ROOT))
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    done = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return next(copy.glob("dist/*.whl"))


def test_the_wheel_matches_the_tree(wheel):
    metadata = f"rs2cu-{rs2cu.__version__}.dist-info/"
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if not name.startswith(metadata)}
        assert archive.read(f"{metadata}top_level.txt").split() == [b"rs2cu"]
    assert names == {name for name, _ in sources()}


def test_the_wheel_runs_outside_the_checkout(wheel, tmp_path):
    shutil.unpack_archive(wheel, tmp_path, "zip")
    script = (
        "import sys, numpy, rs2cu, rs2cu.runtime, rs2cu.transpiler\n"
        "x, y = numpy.ones((2, 4), 'float32')\n"
        "rs2cu.load(sys.argv[1], device='cpu')['saxpy'].launch(x, y, 2, threads=4)\n"
        "print(y.sum(), rs2cu.runtime.__file__, rs2cu.transpiler.__file__, sep='\\n')"
    )
    command = [sys.executable, "-c", script, ROOT / "fixtures/kernels/saxpy.rs"]
    total, *homes = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert total == "12.0" and all(Path(home).is_relative_to(tmp_path) for home in homes)


def test_the_base_install_is_light():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = [requirement.partition(">")[0] for requirement in project["dependencies"]]
    assert names == ["cuda-pathfinder", "numpy", "tree-sitter", "tree-sitter-rust"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(module):
    parts = [*module.split("."), "", ""]
    return parts[2] if parts[1] == "transpiler" else parts[1]


def may_import(importer, imported):
    if importer == "runtime":
        return imported in ("errors", "forking", "stack", "typemap", "runtime")
    if importer not in ORDER:  # the API and the command line, which join the two halves
        return True
    if importer in AFTER_LOWERING and imported in FRONT_END:
        return False
    return imported in ORDER[: ORDER.index(importer) + 1]


def test_layers():
    faults = []
    for name, path in sources():
        module = name.removesuffix(".py").replace("/", ".")
        if path.suffix != ".py" or module == "rs2cu.transpiler.__init__":
            continue
        assert layer(module) in ORDER or not module.startswith("rs2cu.transpiler"), module
        for imported in imports(path):
            top = imported.partition(".")[0]
            if top == "rs2cu":
                allowed = may_import(layer(module), layer(imported))
            elif top.startswith("tree_sitter"):
                allowed = layer(module) in ("syntax", "typemap")
            else:
                allowed = top not in PARTS and (
                    top != "cupy" or module == "rs2cu.runtime.cuda.driver"
                )
            if not allowed:
                faults.append(f"{module} imports {imported}")
    assert faults == []


def test_layers_of_the_passes():
    order = (
        "analysis",
        "utils",
        "scalar",
        "loops",
        "bounds",
        "kernel",
        "instrumentation",
        "pipeline",
    )
    prefix = "rs2cu.transpiler.passes."
    faults = []
    for name, path in sources():
        module = name.removesuffix(".py").replace("/", ".")
        if path.suffix == ".py" and module.startswith(prefix) and path.stem != "__init__":
            allowed = order[: order.index(module.split(".")[3]) + 1]
            inner = [each for each in imports(path) if each.startswith(prefix)]
            faults += [(module, each) for each in inner if each.split(".")[3] not in allowed]
    assert faults == []
