"""Finds every kernel under a path and tries to build it. No fault in one stops the others."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rs2cu.errors import CompileError, Error, OptionError
from rs2cu.options import Settings
from rs2cu.runtime.cuda.build import compile_hosted
from rs2cu.session import Compiler, no_kernels
from rs2cu.typemap.abi.signature import KernelInfo

_ROOTS = ("lib.rs", "main.rs", "mod.rs")
_KERNEL_MARKERS = re.compile(
    rb"kernel *[](]|-kernel|kernels?\.rs|cuda_std|cuda_device|rust_cuda|cutile|ringkernel|_idx_x"
)


@dataclass(slots=True)
class Row:
    """`kernel` is empty for a fault of the whole file. `detail` is `message` with its excerpts.
    Such a fault lies at `cause`, and `is_incidental` if that is host code that was not read."""

    path: str
    kernel: str
    dialect: str
    status: str
    message: str
    line: int = 0
    detail: str = ""
    cause: tuple[str, int] | None = None
    is_incidental: bool = False


@dataclass(slots=True)
class Job:
    """A crate or a file, then those of `others` that it turns out not to include."""

    source: Path
    others: list[Path] = field(default_factory=list)


def jobs_under(path: Path) -> list[Job]:
    """A crate comes before the files of its modules, which may only make sense inside it."""
    if path.name == "Cargo.toml" and os.path.isfile(path):
        return jobs_under(path.parent)
    if not os.path.isdir(path):
        return [Job(path)]
    jobs: list[Job] = []
    crates: dict[Path, Job | None] = {}
    for name, folders, files in os.walk(path):
        folder = Path(name)
        crate = crates.get(folder.parent) if folder != path else None
        if "Cargo.toml" in files and _is_package(folder / "Cargo.toml"):
            jobs.append(crate := Job(folder))
        crates[folder] = crate
        folders[:] = sorted(f for f in folders if not _is_ignored(folder / f))
        for file in sorted(files, key=lambda file: (file not in _ROOTS, file)):
            if file.endswith(".rs") and os.path.isfile(folder / file):
                if crate is None:
                    jobs.append(Job(folder / file))
                else:
                    crate.others.append(folder / file)
    return jobs


def _is_package(manifest: Path) -> bool:
    """False for a bare workspace, whose members the walk finds, and for procedural macros, which
    hold no kernels. A broken one is to be reported."""
    try:
        tables = tomllib.loads(manifest.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError):
        return True
    library = tables.get("lib")
    return "package" in tables and not (isinstance(library, dict) and library.get("proc-macro"))


def _is_ignored(folder: Path) -> bool:
    is_cargo_output = folder.name == "target" and os.path.exists(folder.parent / "Cargo.toml")
    return is_cargo_output or folder.name.startswith(".") or os.path.exists(folder / "CACHEDIR.TAG")


def run_job(job: Job, settings: Settings, arch: str) -> list[Row]:
    rows: list[Row] = []
    covered: set[str] = set()
    for source in (job.source, *job.others):
        if os.path.realpath(source) in covered:
            continue
        try:
            compiler = Compiler.of_path(source, settings)
            infos = compiler.kernels()
        except OptionError:
            raise
        except Error as error:
            row = Row(str(source), "", "", "", "", is_incidental=_is_in_host_code(error))
            if isinstance(error, CompileError) and error.line:
                row.cause = os.path.realpath(error.path), error.line
            rows.append(_failed(row, error))
            continue
        covered.update(map(os.path.realpath, compiler.paths()))
        rows += [_check(compiler, info, arch) for info in infos]
    return rows


def _is_in_host_code(error: Error) -> bool:
    """A macro that cannot be expanded, such as `bitflags!`, in a file with no sign of a kernel."""
    if not isinstance(error, CompileError) or error.status != "unsupported":
        return False
    try:
        return not _KERNEL_MARKERS.search(Path(error.path).read_bytes())
    except OSError:
        return False


def nothing_found(path: Path) -> Row:
    return _failed(Row(str(path), "", "", "", ""), no_kernels(str(path)))


def deduplicate(rows: Iterator[Row]) -> Iterator[Row]:
    """A file can be reached twice: as a module of a crate, and then by itself. Incidental
    rows are kept only if there are no others, since they may then be why."""
    seen = set()
    incidental: dict[object, Row] = {}
    for row in rows:
        name = row.kernel.rpartition("::")[2]
        key = row.cause or (os.path.realpath(row.path), row.line, name)
        if row.is_incidental:
            incidental.setdefault(key, row)
        elif key not in seen:
            seen.add(key)
            yield row
    if not seen:
        yield from incidental.values()


def _check(compiler: Compiler, info: KernelInfo, arch: str) -> Row:
    instance = ", ".join(f"{name}={text}" for name, text in info.generics.items())
    row = Row(info.path, info.name, info.dialect, "ok", instance and f"with {instance}", info.line)
    try:
        compile_hosted(compiler.translate([(info, info.generics)]), arch)
    except Error as error:
        return _failed(row, error)
    return row


def _failed(row: Row, error: Error) -> Row:
    message = str(error)
    row.status = "error"
    if isinstance(error, CompileError):
        row.status = error.status
        message = f"{error.path}:{error.line}: {error.message}" if error.line else error.message
    row.message = f"{message} ({row.message})" if row.message else message
    row.detail = str(error)
    return row
