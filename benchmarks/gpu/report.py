"""The report's JSON file, which is saved after each job so that a later run can resume it.

    {"machine": {"gpu": ..., "rehearsal": false, ...},
     "steps": {STEP: {"seconds": ..., "jobs": {JOB: {"status": ..., "result": ...}}}}}

A job's status is `passed`, `failed`, `skipped` or `pending`. One that has no `result` says why in
`reason`. Its `code` is a digest of the source that it ran, and `date` says when.
"""

from __future__ import annotations

import hashlib
import importlib.metadata
import json
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import ROOT
from rs2cu.runtime.cuda import driver, nvrtc

_SOURCE_FOLDERS = (
    "benchmarks",
    "fixtures",
    "fuzz",
    "rs2cu",
    "runtime",
    "tests",
    "transpiler",
    "typemap",
)
_SOURCE_SUFFIXES = (".py", ".rs", ".cu", ".cuh", ".h", ".cpp", ".json", ".toml")


class ReportError(Exception):
    """The file cannot be used as it was asked to be."""


@dataclass(slots=True)
class Report:
    path: Path
    machine: dict[str, Any]
    steps: dict[str, dict[str, Any]]

    @classmethod
    def read(cls, path: Path) -> Report:
        try:
            data = json.loads(path.read_text(encoding="utf-8-sig"))
            return cls(path, dict(data["machine"]), dict(data["steps"]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ReportError(f"cannot read {path} as a GPU report: {error}") from None

    @classmethod
    def resume(cls, path: Path, machine: dict[str, Any]) -> Report:
        """Open the report, or start one. Figures from two kinds of machine are never mixed."""
        report = cls.read(path) if path.exists() else cls(path, machine, {})
        for key in ("rehearsal", "gpu", "nvrtc"):
            if (theirs := report.machine.get(key)) != machine[key]:
                raise ReportError(
                    f"{path} has {key} = {theirs}, but this run has {machine[key]}; "
                    "name another file with --report"
                )
        report.machine = machine
        return report

    def save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps({"machine": self.machine, "steps": self.steps}, indent=1)
        partial = self.path.with_suffix(".partial")
        partial.write_text(f"{text}\n", encoding="utf-8")
        partial.replace(self.path)

    def jobs(self, step: str) -> dict[str, dict[str, Any]]:
        return dict(self.steps.get(step, {}).get("jobs", {}))


def describe_machine(*, rehearsal: bool) -> dict[str, Any]:
    """Describe the current GPU. A run on the tests' simulator is always a rehearsal."""
    runtime = driver.import_cupy().cuda.runtime
    gpu = driver.describe_devices()[runtime.getDevice()]
    major, minor = divmod(runtime.driverGetVersion() // 10, 100)
    return {
        "gpu": gpu,
        "rehearsal": rehearsal or gpu.startswith("Simulated"),
        "driver": f"{major}.{minor}",
        "nvrtc": ".".join(map(str, nvrtc.load().version)),
        "system": f"{platform.system()} {platform.machine()}",
        "libraries": {
            "Python": platform.python_version(),
            "CuPy": driver.cupy_version(),
            **{
                title: found.version
                for title, name in (("PyTorch", "torch"), ("Triton", "triton"))
                for found in importlib.metadata.distributions(name=name)
            },
        },
    }


def source_digest() -> str:
    """Identify the code under test, on a machine that may have a copy of it without git."""
    digest = hashlib.sha256()
    for folder in _SOURCE_FOLDERS:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix in _SOURCE_SUFFIXES and path.is_file():
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
