"""Writes Cargo packages, archives and lock files for tests, and runs their kernels."""

import io
import json
import tarfile

import numpy as np

import rs2cu

CRATES_IO = "registry+https://github.com/rust-lang/crates.io-index"
VENDORED = '[source.crates-io]\nreplace-with = "v"\n[source.v]\ndirectory = "vendor"\n'


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(value)


def document(tables):
    return "".join(f"{key} = {toml(value)}\n" for key, value in tables.items())


def package(folder, name, version="1.0.0", code="", package=(), **tables):
    """The files of a package, under `folder`. Underscores in a table's name become hyphens."""
    header = {"name": name, "version": version, "edition": "2021", **dict(package)}
    tables = {key.replace("_", "-"): value for key, value in tables.items()}
    prefix = f"{folder}/" if folder else ""
    manifest = document({"package": header, **tables})
    return {f"{prefix}Cargo.toml": manifest, f"{prefix}src/lib.rs": code}


def app(expression, items="", folder="app", is_const=True, **tables):
    """A package whose kernel stores the value of an expression."""
    value = f"{'const ' * is_const}{{ 0 + ({expression}) as u64 }}"
    code = f"{items}\n#[kernel] pub fn k(out: &mut u64) {{ *out = {value}; }}"
    return package(folder, "app", code=code, **tables)


def numbered(folder, name, version, number, **tables):
    return package(folder, name, version, f"pub const N: u64 = {number};", **tables)


def lockfile(*packages):
    """Each package is a name, a version, a source, and perhaps more keys."""
    entries = [
        {"name": name, "version": version, "source": source, **dict(*more)}
        for name, version, source, *more in packages
    ]
    return document({"version": 4, "package": entries})


def archive(stem, files, entries=()):
    """A `.crate` of these files, followed by raw `TarInfo` entries without contents."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as tar:
        for name, text in files.items():
            info = tarfile.TarInfo(f"{stem}/{name}")
            info.size = len(text.encode())
            tar.addfile(info, io.BytesIO(text.encode()))
        for info in entries:
            tar.addfile(info)
    return stream.getvalue()


def stored(source, **options):
    """The constant that the kernel of `app` stores, read from its CUDA to spare a C++ build."""
    module = source if isinstance(source, rs2cu.Module) else rs2cu.load(source, **options)
    statement = module["k"].cuda.rpartition("*out = ")[2].partition(";")[0]
    return int(statement.rstrip("ULul"), 0)


def launched(source, **options):
    out = np.zeros(1, np.uint64)
    rs2cu.load(source, device="cpu", **options)["k"](1, 1, (out,))
    return int(out[0])
